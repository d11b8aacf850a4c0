/* Reads a navmesh that bake-nav wrote, and finds paths on it.
 *
 * Link libbakehouse_nav_query.a (on Linux with -lpthread -ldl -lm). Coordinates are the level's: metres, +Y up.
 *
 * Any number of threads may use one mesh at once, each with its own scratch and cache, except while a tile is being
 * loaded or dropped. Only the open, new and load functions allocate. A null pointer is an error, never a crash, unless
 * a comment allows it.
 *
 * No struct here will change its size or layout. Later releases add functions, statuses and outcomes, so take any
 * status but BH_NAV_OK as no answer, and any outcome but BH_NAV_REACHED as no path. */

#ifndef BAKEHOUSE_NAV_H
#define BAKEHOUSE_NAV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each release that adds to this header. */
#define BH_NAV_INTERFACE_VERSION 1

#define BH_NAV_PREFIX_LENGTH 16
#define BH_NAV_DEFAULT_NODES 65536
/* The link of a point from which the way goes on by foot. */
#define BH_NAV_NO_LINK UINT32_MAX
/* The id of a link that no node placed. */
#define BH_NAV_GENERATED UINT64_MAX

/* The mesh of one agent. */
typedef struct bh_nav bh_nav;
typedef struct bh_nav_scratch bh_nav_scratch;
typedef struct bh_nav_cache bh_nav_cache;

typedef int32_t bh_nav_status;
enum {
    BH_NAV_OK = 0,
    BH_NAV_NOT_A_NAVMESH = 1,
    BH_NAV_NEWER_VERSION = 2,
    BH_NAV_CUT_SHORT = 3,
    BH_NAV_DAMAGED = 4,
    BH_NAV_BAD_ARGUMENT = 5,
    BH_NAV_UNKNOWN_AGENT = 6,
    BH_NAV_NOTHING_NEAR = 7 /* No fault: a query found nothing within its reach, and wrote nothing. */
};

/* How a search ended. */
enum {
    BH_NAV_REACHED = 0,
    BH_NAV_START_OFF_MESH = 1,
    BH_NAV_GOAL_OFF_MESH = 2,
    BH_NAV_UNREACHABLE = 3, /* This is known without a search. */
    BH_NAV_NOT_LOADED = 4,  /* The way leads through a tile that is not loaded. */
    BH_NAV_SCRATCH_FULL = 5
};

/* UTF-8 without a closing zero. It lasts as long as the mesh. */
typedef struct bh_nav_name {
    const char *text;
    size_t length;
} bh_nav_name;

typedef struct bh_nav_agent {
    bh_nav_name name;
    float radius;
    float height;
    float climb;
    float slope; /* In degrees. */
} bh_nav_agent;

typedef struct bh_nav_area {
    bh_nav_name name;
    float cost; /* Of a metre. */
} bh_nav_area;

typedef struct bh_nav_gate {
    uint64_t id; /* That of its node, as in a tome. */
    bh_nav_name name;
} bh_nav_gate;

/* It leads one way. */
typedef struct bh_nav_link {
    double from[3];
    double to[3];
    uint64_t id;   /* That of its node, or BH_NAV_GENERATED. */
    uint32_t area; /* Those of generated links are named drop, jump and climb. */
} bh_nav_link;

typedef struct bh_nav_tile {
    uint64_t offset; /* In the file, in bytes. */
    uint64_t length;
    double low[3];   /* The corners of a box around it. */
    double high[3];
} bh_nav_tile;

/* Costs and doors for a query. A null filter has the baked costs, and every gate open. */
typedef struct bh_nav_filter {
    const float *area_costs; /* By index. INFINITY forbids an area, and those past the end keep their own. */
    size_t area_count;
    const bool *closed_gates; /* By index. Those past the end are open. */
    size_t gate_count;
} bh_nav_filter;

typedef struct bh_nav_place {
    double position[3];
    uint32_t area;
} bh_nav_place;

typedef struct bh_nav_ray_end {
    bh_nav_place place;
    double normal[3]; /* Of the boundary that stopped it, toward the mesh; or zero. */
    bool is_blocked;
} bh_nav_ray_end;

typedef struct bh_nav_boundary {
    double position[3];
    double normal[3]; /* Toward the mesh. */
    double distance;  /* As seen from above. The mesh is already one radius from walls. */
} bh_nav_boundary;

typedef struct bh_nav_request {
    double from[3];
    double to[3];
    double reach;          /* How far from the mesh each may lie. Zero stands for the agent's height. */
    double turning_radius; /* Corners are rounded to it, or to less where there is no room. Zero leaves them sharp. */
} bh_nav_request;

/* Between two points, the way is straight as seen from above, and follows the ground. */
typedef struct bh_nav_waypoint {
    double position[3];
    uint32_t link; /* The index of the link that leads to the next point, or BH_NAV_NO_LINK. */
} bh_nav_waypoint;

/* Its points last until the scratch is next used or freed. */
typedef struct bh_nav_path {
    double cost; /* Metres as seen from above, each times the cost of its area. */
    const bh_nav_waypoint *points;
    size_t count;
    uint32_t outcome;
} bh_nav_path;

/* One path of a batch. */
typedef struct bh_nav_span {
    double cost;
    size_t first; /* An index into the batch's points. */
    size_t count;
    uint32_t outcome;
} bh_nav_span;

/* The library's BH_NAV_INTERFACE_VERSION. It serves any header of that version or a lower one. */
uint32_t bh_nav_interface_version(void);

/* A sentence for a status; never null. */
const char *bh_nav_describe(bh_nav_status status);

/* Checks a whole file, and loads the agent of this name, or with null the first. The bytes are not kept. On an error
 * *mesh is null. */
bh_nav_status bh_nav_open(const void *bytes, size_t length, const char *agent, bh_nav **mesh);
void bh_nav_free(bh_nav *mesh);

/* Streaming: the first BH_NAV_PREFIX_LENGTH bytes give the header's length, and the header says where each tile is.
 * The border of a tile that is not loaded is a wall. */
bh_nav_status bh_nav_header_length(const void *bytes, size_t length, size_t *header_length);
bh_nav_status bh_nav_open_header(const void *bytes, size_t length, const char *agent, bh_nav **mesh);
size_t bh_nav_tile_count(const bh_nav *mesh);
bh_nav_status bh_nav_get_tile(const bh_nav *mesh, size_t index, bh_nav_tile *tile);
bh_nav_status bh_nav_load_tile(bh_nav *mesh, size_t index, const void *bytes, size_t length);
bh_nav_status bh_nav_drop_tile(bh_nav *mesh, size_t index);

/* What the file lists. The agents are all of the file's, and the links are those of the one that was opened. */
size_t bh_nav_agent_count(const bh_nav *mesh);
bh_nav_status bh_nav_get_agent(const bh_nav *mesh, size_t index, bh_nav_agent *agent);
size_t bh_nav_area_count(const bh_nav *mesh);
bh_nav_status bh_nav_get_area(const bh_nav *mesh, size_t index, bh_nav_area *area);
size_t bh_nav_gate_count(const bh_nav *mesh);
bh_nav_status bh_nav_get_gate(const bh_nav *mesh, size_t index, bh_nav_gate *gate);
size_t bh_nav_link_count(const bh_nav *mesh);
bh_nav_status bh_nav_get_link(const bh_nav *mesh, size_t index, bh_nav_link *link);

/* For drawing: writes up to `room` of the loaded triangles, anticlockwise from above, as nine numbers each. Returns how
 * many there are in all. */
size_t bh_nav_triangles(const bh_nav *mesh, double *corners, size_t room);

/* The memory of one thread's queries, of about 250 bytes a node. Null if the mesh is. */
bh_nav_scratch *bh_nav_scratch_new(const bh_nav *mesh, size_t nodes);
void bh_nav_scratch_free(bh_nav_scratch *scratch);

/* Room for some recent paths. A request joins one if it starts within `tolerance` of it, and ends as near its goal. */
bh_nav_cache *bh_nav_cache_new(size_t paths, double tolerance);
uint64_t bh_nav_cache_hits(const bh_nav_cache *cache);
void bh_nav_cache_free(bh_nav_cache *cache);

/* The nearest allowed point within reach. */
bh_nav_status bh_nav_nearest(const bh_nav *mesh, const double position[3], double reach, const bh_nav_filter *filter,
                             bh_nav_place *place);

/* Walks straight from one point toward another, whose height does not matter. */
bh_nav_status bh_nav_ray(const bh_nav *mesh, const double from[3], const double to[3], const bh_nav_filter *filter,
                         bh_nav_ray_end *end);

/* The nearest point of the boundary within reach. */
bh_nav_status bh_nav_find_boundary(const bh_nav *mesh, const double position[3], double reach,
                                   const bh_nav_filter *filter, bh_nav_scratch *scratch, bh_nav_boundary *boundary);

/* A point spread evenly over the allowed ground: all that is loaded, or what can be walked to within a circle. */
bh_nav_status bh_nav_random_point(const bh_nav *mesh, uint64_t seed, const bh_nav_filter *filter, bh_nav_place *place);
bh_nav_status bh_nav_random_point_near(const bh_nav *mesh, const double position[3], double radius, uint64_t seed,
                                       const bh_nav_filter *filter, bh_nav_scratch *scratch, bh_nav_place *place);

/* The cheapest path. That there is none is an outcome, not a status. The cache may be null. */
bh_nav_status bh_nav_find_path(const bh_nav *mesh, const bh_nav_request *request, const bh_nav_filter *filter,
                               bh_nav_cache *cache, bh_nav_scratch *scratch, bh_nav_path *path);

/* Answers `count` requests in turn, each in its span, until `points` has no room for the next. *answered is how many. */
bh_nav_status bh_nav_find_paths(const bh_nav *mesh, const bh_nav_request *requests, size_t count,
                                const bh_nav_filter *filter, bh_nav_cache *cache, bh_nav_scratch *scratch,
                                bh_nav_span *spans, bh_nav_waypoint *points, size_t room, size_t *answered);

#ifdef __cplusplus
}
#endif

#endif
