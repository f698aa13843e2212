//! What Vulkan does not take of a front end's code.
