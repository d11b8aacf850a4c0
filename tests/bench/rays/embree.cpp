// Embree's side of the ray benchmark; run.py builds and calls it.
// `embree FOLDER default|robust` prints the CPU time that one thread takes over the prepared files, as JSON.

#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr int REPEATS = 3;
using Vector = std::array<float, 3>;
using Triangle = std::array<unsigned, 3>;
struct Line {
    Vector origin, direction;
};

template <typename T> std::vector<T> load(const std::filesystem::path& path) {
    std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

template <typename Work> double timed(Work work) {
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; ++repeat) {
        std::clock_t start = std::clock();
        work();
        best = std::min(best, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
}

template <typename T> void fill(RTCGeometry mesh, RTCBufferType type, RTCFormat format, const std::vector<T>& values) {
    void* buffer = rtcSetNewGeometryBuffer(mesh, type, 0, format, sizeof(T), values.size());
    std::copy(values.begin(), values.end(), static_cast<T*>(buffer));
}

template <bool NEAREST> bool hits(RTCScene scene, const Line& line) {
    const auto& [origin, direction] = line;
    RTCRayHit query;
    query.ray = {origin[0], origin[1], origin[2], 0, direction[0], direction[1], direction[2], 0, INFINITY, ~0u, 0, 0};
    query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
#if RTC_VERSION_MAJOR >= 4
    NEAREST ? rtcIntersect1(scene, &query) : rtcOccluded1(scene, &query.ray);
#else
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    NEAREST ? rtcIntersect1(scene, &context, &query) : rtcOccluded1(scene, &context, &query.ray);
#endif
    return query.ray.tfar != INFINITY;
}

template <bool NEAREST> void report(RTCScene scene, const char* name, const std::vector<Line>& lines) {
    long count = 0;
    double seconds = timed([&] {
        count = std::count_if(lines.begin(), lines.end(), [&](const Line& line) { return hits<NEAREST>(scene, line); });
    });
    std::printf(R"(, "%s %s": {"seconds": %g, "count": %zu, "hits": %ld})", name, NEAREST ? "nearest" : "blocked",
                seconds, lines.size(), count);
}

} // namespace

int main(int count, char** arguments) {
    RTCDevice device = count == 3 ? rtcNewDevice("threads=1") : nullptr;
    if (!device) {
        std::fputs(count == 3 ? "Embree did not start\n" : "usage: embree FOLDER default|robust\n", stderr);
        return 2;
    }
    const std::filesystem::path folder = arguments[1];
    const auto triangles = load<Triangle>(folder / "triangles");
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    fill(mesh, RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, load<Vector>(folder / "positions"));
    fill(mesh, RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, triangles);
    rtcCommitGeometry(mesh);

    RTCScene scene = nullptr;
    double seconds = timed([&] {
        scene = rtcNewScene(device);
        rtcSetSceneFlags(scene, std::string(arguments[2]) == "robust" ? RTC_SCENE_FLAG_ROBUST : RTC_SCENE_FLAG_NONE);
        rtcAttachGeometry(scene, mesh);
        rtcCommitScene(scene);
    });
    std::printf(R"({"build": {"seconds": %g, "count": %zu})", seconds, triangles.size());
    for (const char* name : {"coherent", "incoherent"}) {
        const auto lines = load<Line>(folder / name);
        report<true>(scene, name, lines);
        report<false>(scene, name, lines);
    }
    std::puts("}");
}
