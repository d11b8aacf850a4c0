/* Calls what the example does not, on the level of c.rs, with good arguments and with bad ones. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bakehouse_nav.h"

#define CHECK(claim) ((claim) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #claim), exit(1)))
#define NEAR(found, expected) (fabs((found) - (expected)) < 0.05)
#define NAMED(thing, expected) \
    ((thing).name.length == strlen(expected) && !memcmp((thing).name.text, expected, (thing).name.length))

static void check_lists(const bh_nav *mesh) {
    bh_nav_agent agent;
    bh_nav_area area;
    bh_nav_gate gate;
    bh_nav_link link;
    bh_nav_tile tile;
    double corners[9];
    CHECK(bh_nav_agent_count(mesh) == 2 && bh_nav_get_agent(mesh, 1, &agent) == BH_NAV_OK && NAMED(agent, "person"));
    CHECK(agent.radius == 0.4f && agent.height == 1.8f && agent.climb == 0.4f && agent.slope == 45);
    CHECK(bh_nav_area_count(mesh) == 5 && bh_nav_get_area(mesh, 4, &area) == BH_NAV_OK);
    CHECK(NAMED(area, "link") && area.cost == 2);
    CHECK(bh_nav_get_gate(mesh, 0, &gate) == BH_NAV_OK && NAMED(gate, "door") && gate.id == 3);
    CHECK(bh_nav_link_count(mesh) == 2 && bh_nav_get_link(mesh, 0, &link) == BH_NAV_OK);
    CHECK(NEAR(link.from[0], -link.to[0]) && NEAR(link.to[2], 3) && link.id == BH_NAV_GENERATED && link.area == 4);
    CHECK(bh_nav_get_tile(mesh, 0, &tile) == BH_NAV_OK && tile.low[0] < -6 && tile.high[2] > 4);
    CHECK(bh_nav_triangles(mesh, corners, 1) > 10 && corners[1] == 0 && fabs(corners[8]) < 4);
    CHECK(bh_nav_get_gate(mesh, 1, &gate) == BH_NAV_BAD_ARGUMENT);
    CHECK(bh_nav_get_area(mesh, 0, NULL) == BH_NAV_BAD_ARGUMENT && bh_nav_link_count(NULL) == 0);
}

static void check_queries(const bh_nav *mesh, bh_nav_scratch *scratch) {
    const double west[3] = {-1.5, 0, -2};
    const double east[3] = {4, 0, -2};
    const double sky[3] = {0, 50, 0};
    const float forbidden = INFINITY;
    const bh_nav_filter nowhere = {&forbidden, 1, NULL, 0};
    const bh_nav_filter broken = {NULL, 1, NULL, 0};
    bh_nav_place place;
    bh_nav_ray_end end;
    bh_nav_boundary boundary;
    CHECK(bh_nav_nearest(mesh, west, 1, NULL, &place) == BH_NAV_OK && NEAR(place.position[2], -2) && !place.area);
    CHECK(bh_nav_nearest(mesh, sky, 1, NULL, &place) == BH_NAV_NOTHING_NEAR);
    CHECK(bh_nav_nearest(mesh, NULL, 1, NULL, &place) == BH_NAV_BAD_ARGUMENT);
    CHECK(bh_nav_nearest(mesh, west, 1, &broken, &place) == BH_NAV_BAD_ARGUMENT);
    CHECK(bh_nav_random_point(mesh, 1, NULL, &place) == BH_NAV_OK && fabs(place.position[0]) < 6);
    CHECK(bh_nav_random_point(mesh, 1, &nowhere, &place) == BH_NAV_NOTHING_NEAR);
    CHECK(bh_nav_ray(mesh, west, east, NULL, &end) == BH_NAV_OK && end.is_blocked);
    CHECK(NEAR(end.place.position[0], -0.5) && NEAR(end.normal[0], -1));
    CHECK(bh_nav_find_boundary(mesh, west, 5, NULL, scratch, &boundary) == BH_NAV_OK);
    CHECK(NEAR(boundary.distance, 1) && NEAR(boundary.normal[0], -1) && NEAR(boundary.position[0], -0.5));

    const bh_nav_request requests[2] = {{{-4, 0, 0}, {4, 0, 0}, 0, 0}, {{-4, 0, 0}, {0, 50, 0}, 0, 0}};
    bh_nav_span spans[2];
    bh_nav_waypoint points[2];
    bh_nav_path path;
    size_t answered;
    CHECK(bh_nav_find_paths(mesh, requests, 2, NULL, NULL, scratch, spans, points, 2, &answered) == BH_NAV_OK);
    CHECK(answered == 2 && spans[0].count == 2 && NEAR(spans[0].cost, 8) && NEAR(points[1].position[0], 4));
    CHECK(spans[1].outcome == BH_NAV_GOAL_OFF_MESH && spans[1].first == 2 && points[0].link == BH_NAV_NO_LINK);
    CHECK(bh_nav_find_path(mesh, requests, NULL, NULL, NULL, &path) == BH_NAV_BAD_ARGUMENT);
}

int main(int argc, char **argv) {
    static unsigned char bytes[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    CHECK(file && bh_nav_interface_version() == BH_NAV_INTERFACE_VERSION);
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    bh_nav *mesh;
    CHECK(bh_nav_open(bytes + 1, length - 1, NULL, &mesh) == BH_NAV_NOT_A_NAVMESH && !mesh);
    CHECK(bh_nav_open(NULL, length, NULL, &mesh) == BH_NAV_BAD_ARGUMENT);
    CHECK(bh_nav_open(bytes, length, "person", &mesh) == BH_NAV_OK);
    bh_nav_scratch *scratch = bh_nav_scratch_new(mesh, 1024);
    check_lists(mesh);
    check_queries(mesh, scratch);
    CHECK(bh_nav_drop_tile(mesh, 0) == BH_NAV_OK && bh_nav_triangles(mesh, NULL, 0) == 0);
    CHECK(bh_nav_drop_tile(mesh, 1) == BH_NAV_BAD_ARGUMENT && *bh_nav_describe(-1));
    bh_nav_scratch_free(scratch);
    bh_nav_free(mesh);
    bh_nav_free(NULL);
    puts("all hold");
    return 0;
}
