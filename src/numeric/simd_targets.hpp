// Comes before Highway's headers. SVE's vectors cannot be members or held in arrays; such machines use NEON.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
