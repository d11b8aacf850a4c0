// Loads a tile set in Detour, and finds a path for each line of six numbers on standard input.
// Prints for each: whether it arrived, its length in plan, and its microseconds. Usage: detour TILES [EXCLUDED_FLAGS]

#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshQuery.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <vector>

constexpr int MAX_NODES = 65535;
constexpr int MAX_POLYGONS = 8192;
constexpr float REACH[3] = {0.3f, 0.6f, 0.3f};

static void require(bool holds, const char *claim) {
    if (!holds) {
        std::fprintf(stderr, "not so: %s\n", claim);
        std::exit(1);
    }
}

template <typename T> static T take(std::istream &file) {
    T value;
    require(bool(file.read(reinterpret_cast<char *>(&value), sizeof value)), "the file is whole");
    return value;
}

static void load(const char *path, dtNavMesh &mesh) {
    std::ifstream file(path, std::ios::binary);
    require(take<uint32_t>(file) == 0x4D534554 && take<uint32_t>(file) == 1, "it is an MSET of version 1");
    const auto tiles = take<uint32_t>(file);
    const auto parameters = take<dtNavMeshParams>(file);
    require(dtStatusSucceed(mesh.init(&parameters)), "Detour takes its parameters");
    for (uint32_t tile = 0; tile < tiles; tile++) {
        const auto reference = take<uint32_t>(file);
        const auto size = take<int32_t>(file);
        auto *bytes = static_cast<unsigned char *>(dtAlloc(size, DT_ALLOC_PERM));
        require(bool(file.read(reinterpret_cast<char *>(bytes), size)), "each tile is whole");
        require(dtStatusSucceed(mesh.addTile(bytes, size, DT_TILE_FREE_DATA, reference, nullptr)), "Detour takes each tile");
    }
}

int main(int count, char **words) {
    require(count >= 2, "a tile set is named");
    dtNavMesh mesh;
    load(words[1], mesh);
    dtNavMeshQuery query;
    query.init(&mesh, MAX_NODES);
    dtQueryFilter filter;
    filter.setExcludeFlags(count > 2 ? std::atoi(words[2]) : 0);
    std::vector<dtPolyRef> corridor(MAX_POLYGONS);
    std::vector<float> points(3 * MAX_POLYGONS);

    for (float ends[6]; std::cin >> ends[0] >> ends[1] >> ends[2] >> ends[3] >> ends[4] >> ends[5];) {
        const auto started = std::chrono::steady_clock::now();
        dtPolyRef polygons[2] = {};
        float snapped[6];
        for (int end = 0; end < 2; end++) {
            query.findNearestPoly(ends + 3 * end, REACH, &filter, polygons + end, snapped + 3 * end);
        }
        int polygon_count = 0;
        int point_count = 0;
        if (polygons[0] && polygons[1]) {
            query.findPath(polygons[0], polygons[1], snapped, snapped + 3, &filter, corridor.data(), &polygon_count, MAX_POLYGONS);
        }
        const bool arrives = polygon_count > 0 && corridor[polygon_count - 1] == polygons[1];
        if (arrives) {
            query.findStraightPath(snapped, snapped + 3, corridor.data(), polygon_count, points.data(), nullptr, nullptr,
                                   &point_count, MAX_POLYGONS);
        }
        const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - started;
        double length = 0;
        for (int point = 1; point < point_count; point++) {
            length += dtVdist2D(&points[3 * point - 3], &points[3 * point]);
        }
        std::printf("%d %.4f %.2f\n", arrives, length, elapsed.count());
    }
}
