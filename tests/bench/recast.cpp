// Bakes triangles with Recast, in tiles, with the settings of its demo, for a person at three cells to the radius.
// Usage: recast TRIANGLES TILES, where the first has nine floats for each. TILES.txt gets the count of its triangles.

#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

constexpr float RADIUS = 0.4f;
constexpr float HEIGHT = 1.8f;
constexpr float CLIMB = 0.4f;
constexpr float SLOPE = 45;
constexpr int RADIUS_CELLS = 3;
constexpr int TILE_CELLS = 256;
constexpr int BORDER_CELLS = RADIUS_CELLS + 3;
constexpr int MAX_CORNERS = 6;
constexpr float CELL = RADIUS / RADIUS_CELLS;
constexpr float CELL_HEIGHT = CELL / 2;
constexpr float TILE = TILE_CELLS * CELL;
constexpr float BORDER = BORDER_CELLS * CELL;
constexpr int MIN_REGION_CELLS = 8 * 8;
constexpr int MERGED_REGION_CELLS = 20 * 20;
constexpr int REFERENCE_BITS = 22;
constexpr float MAX_EDGE = 12;
constexpr float MAX_ERROR_CELLS = 1.3f;
constexpr float DETAIL_SPACING = 6 * CELL;

template <typename T> static auto owned(T *thing, void (*release)(T *)) {
    return std::unique_ptr<T, void (*)(T *)>(thing, release);
}

// Returns the tile's bytes, which are empty if it has no ground.
static std::vector<char> bake_tile(const std::vector<float> &positions, const std::vector<int> &corners, const float *low,
                                   const float *high, const int place[2], long &triangle_count) {
    rcContext context(false);
    const int side = TILE_CELLS + 2 * BORDER_CELLS;
    const int count = corners.size() / 3;
    const int vertex_count = positions.size() / 3;
    const int height = std::ceil(HEIGHT / CELL_HEIGHT);
    const int climb = std::floor(CLIMB / CELL_HEIGHT + 1e-3f);
    const float start[3] = {low[0] + place[0] * TILE - BORDER, low[1], low[2] + place[1] * TILE - BORDER};
    const float end[3] = {start[0] + side * CELL, high[1], start[2] + side * CELL};

    auto spans = owned(rcAllocHeightfield(), rcFreeHeightField);
    std::vector<unsigned char> areas(count);
    rcCreateHeightfield(&context, *spans, side, side, start, end, CELL, CELL_HEIGHT);
    rcMarkWalkableTriangles(&context, SLOPE, positions.data(), vertex_count, corners.data(), count, areas.data());
    rcRasterizeTriangles(&context, positions.data(), vertex_count, corners.data(), areas.data(), count, *spans, climb);
    rcFilterLowHangingWalkableObstacles(&context, climb, *spans);
    rcFilterLedgeSpans(&context, height, climb, *spans);
    rcFilterWalkableLowHeightSpans(&context, height, *spans);

    auto open = owned(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    auto contours = owned(rcAllocContourSet(), rcFreeContourSet);
    auto mesh = owned(rcAllocPolyMesh(), rcFreePolyMesh);
    auto detail = owned(rcAllocPolyMeshDetail(), rcFreePolyMeshDetail);
    rcBuildCompactHeightfield(&context, height, climb, *spans, *open);
    rcErodeWalkableArea(&context, RADIUS_CELLS, *open);
    rcBuildDistanceField(&context, *open);
    rcBuildRegions(&context, *open, BORDER_CELLS, MIN_REGION_CELLS, MERGED_REGION_CELLS);
    rcBuildContours(&context, *open, MAX_ERROR_CELLS, MAX_EDGE / CELL, *contours);
    if (contours->nconts == 0) {
        return {};
    }
    rcBuildPolyMesh(&context, *contours, MAX_CORNERS, *mesh);
    rcBuildPolyMeshDetail(&context, *mesh, *open, DETAIL_SPACING, CELL_HEIGHT, *detail);
    std::fill_n(mesh->flags, mesh->npolys, 1);
    triangle_count += detail->ntris;

    dtNavMeshCreateParams tile{};
    tile.verts = mesh->verts;
    tile.vertCount = mesh->nverts;
    tile.polys = mesh->polys;
    tile.polyFlags = mesh->flags;
    tile.polyAreas = mesh->areas;
    tile.polyCount = mesh->npolys;
    tile.nvp = MAX_CORNERS;
    tile.detailMeshes = detail->meshes;
    tile.detailVerts = detail->verts;
    tile.detailVertsCount = detail->nverts;
    tile.detailTris = detail->tris;
    tile.detailTriCount = detail->ntris;
    tile.tileX = place[0];
    tile.tileY = place[1];
    std::copy_n(mesh->bmin, 3, tile.bmin);
    std::copy_n(mesh->bmax, 3, tile.bmax);
    tile.walkableHeight = HEIGHT;
    tile.walkableRadius = RADIUS;
    tile.walkableClimb = CLIMB;
    tile.cs = CELL;
    tile.ch = CELL_HEIGHT;
    tile.buildBvTree = true;
    unsigned char *bytes = nullptr;
    int size = 0;
    dtCreateNavMeshData(&tile, &bytes, &size);
    std::vector<char> copy(bytes, bytes + size);
    dtFree(bytes);
    return copy;
}

int main(int count, char **words) {
    if (count != 3) {
        return 2;
    }
    std::vector<float> positions(std::filesystem::file_size(words[1]) / sizeof(float));
    std::ifstream(words[1], std::ios::binary).read(reinterpret_cast<char *>(positions.data()), positions.size() * sizeof(float));
    float low[3];
    float high[3];
    rcCalcBounds(positions.data(), positions.size() / 3, low, high);
    const int columns = (high[0] - low[0]) / TILE + 1;
    const int rows = (high[2] - low[2]) / TILE + 1;

    std::vector<std::vector<int>> bins(columns * rows);
    for (int first = 0; first < int(positions.size() / 3); first += 3) {
        float from[3];
        float to[3];
        rcCalcBounds(&positions[3 * first], 3, from, to);
        const auto index = [&](float at, int axis, int limit) { return std::clamp(int((at - low[axis]) / TILE), 0, limit - 1); };
        for (int row = index(from[2] - BORDER, 2, rows); row <= index(to[2] + BORDER, 2, rows); row++) {
            for (int column = index(from[0] - BORDER, 0, columns); column <= index(to[0] + BORDER, 0, columns); column++) {
                bins[row * columns + column].insert(bins[row * columns + column].end(), {first, first + 1, first + 2});
            }
        }
    }

    long triangle_count = 0;
    std::vector<std::vector<char>> tiles;
    for (int bin = 0; bin < columns * rows; bin++) {
        const int place[2] = {bin % columns, bin / columns};
        if (!bins[bin].empty()) {
            tiles.push_back(bake_tile(positions, bins[bin], low, high, place, triangle_count));
            tiles.resize(tiles.size() - tiles.back().empty());
        }
    }

    const int tile_bits = std::ceil(std::log2(tiles.size()));
    const int polygon_bits = REFERENCE_BITS - tile_bits;
    std::ofstream file(words[2], std::ios::binary);
    const auto put = [&](const auto &value) { file.write(reinterpret_cast<const char *>(&value), sizeof value); };
    const uint32_t header[3] = {0x4D534554, 1, uint32_t(tiles.size())};
    put(header);
    put(dtNavMeshParams{{low[0], low[1], low[2]}, TILE, TILE, 1 << tile_bits, 1 << polygon_bits});
    for (uint32_t tile = 0; tile < tiles.size(); tile++) {
        const uint32_t entry[2] = {1u << REFERENCE_BITS | tile << polygon_bits, uint32_t(tiles[tile].size())};
        put(entry);
        file.write(tiles[tile].data(), tiles[tile].size());
    }
    std::ofstream(std::string(words[2]) + ".txt") << triangle_count;
}
