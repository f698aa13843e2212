/* Written by `spirvana reflect --emit c`. Do not edit. */

#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Light {
    float direction[3];
    uint8_t _pad0[4];
} Light;
static_assert(sizeof(Light) == 16, "not the shader's layout");
static_assert(offsetof(Light, direction) == 0, "not the shader's layout");

typedef struct Scene_view_element {
    float value[2]; /* row by row */
    uint8_t _pad0[8];
} Scene_view_element;
static_assert(sizeof(Scene_view_element) == 16, "not the shader's layout");
static_assert(offsetof(Scene_view_element, value) == 0, "not the shader's layout");

typedef struct Scene_gains_element {
    float value;
    uint8_t _pad0[12];
} Scene_gains_element;
static_assert(sizeof(Scene_gains_element) == 16, "not the shader's layout");
static_assert(offsetof(Scene_gains_element, value) == 0, "not the shader's layout");

typedef struct Scene {
    struct Scene_view_element view[3];
    struct Light lights[2];
    struct Scene_gains_element gains[2];
    float gains_last;
    float exposure;
} Scene;
static_assert(sizeof(Scene) == 120, "not the shader's layout");
static_assert(offsetof(Scene, view) == 0, "not the shader's layout");
static_assert(offsetof(Scene, lights) == 48, "not the shader's layout");
static_assert(offsetof(Scene, gains) == 80, "not the shader's layout");
static_assert(offsetof(Scene, gains_last) == 112, "not the shader's layout");
static_assert(offsetof(Scene, exposure) == 116, "not the shader's layout");

typedef struct Particles_positions_element {
    float value[3];
    uint8_t _pad0[4];
} Particles_positions_element;
static_assert(sizeof(Particles_positions_element) == 16, "not the shader's layout");
static_assert(offsetof(Particles_positions_element, value) == 0, "not the shader's layout");

typedef struct Particles {
    uint32_t count;
    uint8_t _pad0[12];
} Particles;
static_assert(sizeof(Particles) == 16, "not the shader's layout");
static_assert(offsetof(Particles, count) == 0, "not the shader's layout");

/* An element of the unsized array that ends a block. */
typedef struct Particles_positions_element Particles_positions;
enum { PARTICLES_POSITIONS_OFFSET = 16 };
enum { PARTICLES_POSITIONS_STRIDE = 16 };
static_assert(sizeof(Particles_positions) == 16, "not the shader's layout");

typedef struct PushConstants {
    uint8_t _pad0[16];
    uint64_t member0; /* a buffer device address */
} PushConstants;
static_assert(sizeof(PushConstants) == 24, "not the shader's layout");
static_assert(offsetof(PushConstants, member0) == 16, "not the shader's layout");

typedef struct Node {
    uint64_t next; /* a buffer device address */
    double mass;
} Node;
static_assert(sizeof(Node) == 16, "not the shader's layout");
static_assert(offsetof(Node, next) == 0, "not the shader's layout");
static_assert(offsetof(Node, mass) == 8, "not the shader's layout");

typedef struct u32 {
    double self;
    float class_;
    uint8_t _pad0[4];
} u32;
static_assert(sizeof(u32) == 16, "not the shader's layout");
static_assert(offsetof(u32, self) == 0, "not the shader's layout");
static_assert(offsetof(u32, class_) == 8, "not the shader's layout");

typedef struct u32_2 {
    uint8_t _pad0[4];
    int32_t member0;
} u32_2;
static_assert(sizeof(u32_2) == 8, "not the shader's layout");
static_assert(offsetof(u32_2, member0) == 4, "not the shader's layout");

typedef struct error_x_uint8_t_element {
    float value[3];
    uint8_t _pad0[4];
} error_x_uint8_t_element;
static_assert(sizeof(error_x_uint8_t_element) == 16, "not the shader's layout");
static_assert(offsetof(error_x_uint8_t_element, value) == 0, "not the shader's layout");

typedef struct error_x {
    struct u32_2 x;
    uint8_t _pad0[8];
    uint8_t n2[12]; /* as bytes, since no host type lies as it does */
    float x_2;
    uint8_t _pad1[1];
    uint8_t INT8_MAX_[4]; /* as bytes, since no host type lies as it does */
    uint8_t _pad2[11];
    struct error_x_uint8_t_element uint8_t_[2][2];
    uint32_t pad0; /* bool */
} error_x;
static_assert(sizeof(error_x) == 116, "not the shader's layout");
static_assert(offsetof(error_x, x) == 0, "not the shader's layout");
static_assert(offsetof(error_x, n2) == 16, "not the shader's layout");
static_assert(offsetof(error_x, x_2) == 28, "not the shader's layout");
static_assert(offsetof(error_x, INT8_MAX_) == 33, "not the shader's layout");
static_assert(offsetof(error_x, uint8_t_) == 48, "not the shader's layout");
static_assert(offsetof(error_x, pad0) == 112, "not the shader's layout");

/* Struct9 is left out, since it takes 2 GiB or more. */
