#version 450
#extension GL_EXT_control_flow_attributes : require

const bool FOG = false;

struct Light { vec3 direction; vec3 color; };
layout(binding = 0) uniform Scene { Light lights[4]; int lightCount; vec4 fog; };
layout(binding = 1) uniform sampler2D albedoMap;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 result;

float lambert(vec3 surface, vec3 toLight) {
    return max(dot(surface, toLight), 0.0);
}

void main() {
    vec3 albedo = texture(albedoMap, uv).rgb;
    float alpha = texture(albedoMap, uv).a;
    vec3 facing = normalize(normal);
    vec3 light = vec3(0.1);
    [[unroll]] for (int i = 0; i < lightCount; i++)
        light += lights[i].color * lambert(facing, lights[i].direction);
    vec3 color = albedo * light;
    if (FOG)
        color = mix(color, fog.rgb, exp(-fog.a * gl_FragCoord.z));
    result = vec4(color, alpha);
}
