/* Streams a navmesh in, and prints the way between two points with every gate open and then closed.
 *
 *     cc walk.c -I ../include libbakehouse_nav_query.a -lpthread -ldl -lm -o walk
 *     ./walk level.nav AGENT FROM TO
 *
 * Each point is three numbers. */

#include <stdio.h>
#include <stdlib.h>

#include "bakehouse_nav.h"

enum { CROWD = 100, MAX_POINTS = 4096 };

static const char *path;

static void check(bh_nav_status status) {
    if (status != BH_NAV_OK) {
        fprintf(stderr, "%s: %s\n", path, bh_nav_describe(status));
        exit(2);
    }
}

/* Reads up to *length bytes, and leaves in it how many there were. */
static void *read_part(FILE *file, uint64_t offset, size_t *length) {
    void *bytes = malloc(*length);
    *length = bytes && fseek(file, (long)offset, SEEK_SET) == 0 ? fread(bytes, 1, *length, file) : 0;
    return bytes;
}

static bh_nav *stream_in(FILE *file, const char *agent) {
    size_t length = BH_NAV_PREFIX_LENGTH;
    void *bytes = read_part(file, 0, &length);
    check(bh_nav_header_length(bytes, length, &length));
    free(bytes);

    bh_nav *mesh;
    bytes = read_part(file, 0, &length);
    check(bh_nav_open_header(bytes, length, agent, &mesh));
    free(bytes);

    /* A game would load only the tiles whose low and high corners are near the player. */
    for (size_t index = 0; index < bh_nav_tile_count(mesh); index++) {
        bh_nav_tile tile;
        check(bh_nav_get_tile(mesh, index, &tile));
        length = (size_t)tile.length;
        bytes = read_part(file, tile.offset, &length);
        check(bh_nav_load_tile(mesh, index, bytes, length));
        free(bytes);
    }
    return mesh;
}

static void print_path(const bh_nav *mesh, const bh_nav_request *request, const bh_nav_filter *filter,
                       bh_nav_scratch *scratch) {
    bh_nav_path way;
    check(bh_nav_find_path(mesh, request, filter, NULL, scratch, &way));
    if (way.outcome != BH_NAV_REACHED) {
        printf("  no way\n");
    }
    for (const bh_nav_waypoint *point = way.points; point < way.points + way.count; point++) {
        printf("  %.2f %.2f %.2f\n", point->position[0], point->position[1], point->position[2]);
        if (point->link != BH_NAV_NO_LINK) {
            bh_nav_link link;
            bh_nav_area area;
            check(bh_nav_get_link(mesh, point->link, &link));
            check(bh_nav_get_area(mesh, link.area, &area));
            printf("  %.*s\n", (int)area.name.length, area.name.text);
        }
    }
}

/* Walkers who start near each other share one search. */
static void send_crowd(const bh_nav *mesh, const bh_nav_request *leader, bh_nav_scratch *scratch) {
    static bh_nav_request requests[CROWD];
    static bh_nav_span spans[CROWD];
    static bh_nav_waypoint points[MAX_POINTS];
    for (size_t walker = 0; walker < CROWD; walker++) {
        bh_nav_place start;
        check(bh_nav_random_point_near(mesh, leader->from, 1.0, walker, NULL, scratch, &start));
        requests[walker] = *leader;
        for (int axis = 0; axis < 3; axis++) {
            requests[walker].from[axis] = start.position[axis];
        }
    }
    bh_nav_cache *cache = bh_nav_cache_new(16, 2.0);
    size_t answered;
    check(bh_nav_find_paths(mesh, requests, CROWD, NULL, cache, scratch, spans, points, MAX_POINTS, &answered));
    printf("%d walkers, %d from the cache\n", (int)answered, (int)bh_nav_cache_hits(cache));
    bh_nav_cache_free(cache);
}

int main(int argc, char **argv) {
    path = argc == 9 ? argv[1] : NULL;
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file) {
        fprintf(stderr, "give a navmesh that can be read, an agent's name, a start and a goal\n");
        return 2;
    }
    bh_nav *mesh = stream_in(file, argv[2]);
    fclose(file);
    bh_nav_scratch *scratch = bh_nav_scratch_new(mesh, BH_NAV_DEFAULT_NODES);
    bh_nav_request request = {{0}, {0}, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        request.from[axis] = atof(argv[3 + axis]);
        request.to[axis] = atof(argv[6 + axis]);
    }

    printf("gates open\n");
    print_path(mesh, &request, NULL, scratch);
    size_t gate_count = bh_nav_gate_count(mesh);
    bool *closed = malloc(gate_count + 1);
    for (size_t gate = 0; closed && gate < gate_count; gate++) {
        closed[gate] = true;
    }
    bh_nav_filter filter = {NULL, 0, closed, gate_count};
    printf("gates closed\n");
    print_path(mesh, &request, &filter, scratch);
    send_crowd(mesh, &request, scratch);

    free(closed);
    bh_nav_scratch_free(scratch);
    bh_nav_free(mesh);
    return 0;
}
