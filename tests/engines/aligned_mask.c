// Preloaded into Debian's Godot. Its Embree has AVX-512 code, which Godot's own lacks, and that code crashes on the
// mask that Godot's occlusion culling passes, since it is not aligned to 64 bytes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

typedef void Intersect(const int *mask, void *scene, void *rays, void *arguments);

void rtcIntersect16(const int *mask, void *scene, void *rays, void *arguments) {
    static _Thread_local Intersect *embree;
    if (!embree) {
        embree = (Intersect *)dlsym(RTLD_NEXT, "rtcIntersect16");
    }
    _Alignas(64) int aligned[16];
    memcpy(aligned, mask, sizeof aligned);
    embree(aligned, scene, rays, arguments);
}
