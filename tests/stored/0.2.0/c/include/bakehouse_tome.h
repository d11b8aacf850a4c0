/* Reads a visibility tome that bake-tome wrote, and answers what a camera can see.
 *
 * Link libbakehouse_tome_query.a (on Linux with -lpthread -ldl -lm). Coordinates are the level's: metres, +Y up.
 *
 * Any number of threads may use one tome at once, each with its own scratch, except while a tile is being loaded or
 * dropped. Only the open, new and load functions allocate. A null pointer is an error, never a crash.
 *
 * No struct here will change its size or layout. Later releases add functions, flags, statuses and methods, so take
 * any status but BH_TOME_OK as an error, and an unknown method as one that reports everything that is visible. */

#ifndef BAKEHOUSE_TOME_H
#define BAKEHOUSE_TOME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each release that adds to this header. */
#define BH_TOME_INTERFACE_VERSION 2

#define BH_TOME_PREFIX_LENGTH 16
#define BH_TOME_DEFAULT_CELLS 4096
#define BH_TOME_DEPTH_WIDTH 128
#define BH_TOME_DEPTH_HEIGHT 72
/* The part of an object that is neither a cluster nor an instance. */
#define BH_TOME_WHOLE UINT32_MAX

typedef struct bh_tome bh_tome;
typedef struct bh_tome_scratch bh_tome_scratch;

typedef int32_t bh_tome_status;
enum {
    BH_TOME_OK = 0,
    BH_TOME_NOT_A_TOME = 1,
    BH_TOME_NEWER_VERSION = 2,
    BH_TOME_CUT_SHORT = 3,
    BH_TOME_DAMAGED = 4,
    BH_TOME_BAD_ARGUMENT = 5
};

/* How a query found its answer. Each way reports everything that is visible. */
enum {
    BH_TOME_PORTALS = 0,
    BH_TOME_SCRATCH_FULL = 1, /* Through portals nearby, and as if all were open farther off. */
    BH_TOME_FRUSTUM = 2       /* The camera is inside a solid, or in a tile that is not loaded. */
};

/* Flags of a query. One that the library does not know is a bad argument. */
enum { BH_TOME_DRAW_DEPTH = 1 };

typedef struct bh_tome_camera {
    double eye[3];
    double forward[3];
    double up[3];
    double fov_y;        /* In degrees. Zero makes the camera orthographic. */
    double height;       /* Of an orthographic picture, in metres. */
    double aspect;       /* Width over height. */
    double near_plane;   /* In metres along forward. */
    double far_plane;    /* Likewise; zero for none. */
} bh_tome_camera;

/* An oblique near plane, as for a mirror or water. Nothing behind it is drawn, and nothing behind it hides anything. */
typedef struct bh_tome_plane {
    double point[3];
    double normal[3]; /* Toward the side that is drawn; of any length. */
} bh_tome_plane;

typedef struct bh_tome_visible {
    uint64_t id;
    uint32_t index; /* For bh_tome_get_object. */
    uint32_t part;  /* Which cluster or instance, or BH_TOME_WHOLE. */
    float distance; /* No visible point of it is nearer to the eye, in metres. */
    uint32_t reserved;
} bh_tome_visible;

/* Its pointers last until the scratch is next used or freed. */
typedef struct bh_tome_result {
    const bh_tome_visible *objects;
    size_t count;
    /* Rows from the top left, of metres along forward that nothing visible lies beyond. Some are infinite. Null
     * without BH_TOME_DRAW_DEPTH. */
    const float *depths;
    uint32_t method;
    uint32_t cell_count;
} bh_tome_result;

/* An object or a gate. Its name is UTF-8 without a closing zero, and lasts as long as the tome. */
typedef struct bh_tome_object {
    uint64_t id;
    const char *name;
    size_t name_length;
    uint32_t part; /* BH_TOME_WHOLE for a gate. */
} bh_tome_object;

typedef struct bh_tome_tile {
    uint64_t offset; /* In the file, in bytes. */
    uint64_t length;
    double low[3];   /* The corners of a box around it. */
    double high[3];
} bh_tome_tile;

/* The library's BH_TOME_INTERFACE_VERSION. It serves any header of that version or a lower one. */
uint32_t bh_tome_interface_version(void);

/* A sentence for a status; never null. */
const char *bh_tome_describe(bh_tome_status status);

/* Reads and checks a whole file. The bytes are not kept. On an error *tome is null. */
bh_tome_status bh_tome_open(const void *bytes, size_t length, bh_tome **tome);
void bh_tome_free(bh_tome *tome);

/* Streaming: the first BH_TOME_PREFIX_LENGTH bytes give the header's length, and the header says where each tile is.
 * A tile that is not loaded hides nothing, and its objects are still reported. */
bh_tome_status bh_tome_header_length(const void *bytes, size_t length, size_t *header_length);
bh_tome_status bh_tome_open_header(const void *bytes, size_t length, bh_tome **tome);
size_t bh_tome_tile_count(const bh_tome *tome);
bh_tome_status bh_tome_get_tile(const bh_tome *tome, size_t index, bh_tome_tile *tile);
bh_tome_status bh_tome_load_tile(bh_tome *tome, size_t index, const void *bytes, size_t length);
void bh_tome_drop_tile(bh_tome *tome, size_t index);

size_t bh_tome_object_count(const bh_tome *tome);
bh_tome_status bh_tome_get_object(const bh_tome *tome, size_t index, bh_tome_object *object);
size_t bh_tome_gate_count(const bh_tome *tome);
bh_tome_status bh_tome_get_gate(const bh_tome *tome, size_t index, bh_tome_object *gate);

/* Memory for views of this tome that reach up to so many cells, at 2.5 kB each. Null if the tome is. */
bh_tome_scratch *bh_tome_scratch_new(const bh_tome *tome, size_t cells);
void bh_tome_scratch_free(bh_tome_scratch *scratch);

/* closed_gates goes by gate index, and gates beyond gate_count are open. It may be null if gate_count is zero. */
bh_tome_status bh_tome_query(const bh_tome *tome, const bh_tome_camera *camera, const bool *closed_gates,
                             size_t gate_count, uint32_t flags, bh_tome_scratch *scratch, bh_tome_result *result);

/* As bh_tome_query, with a plane that clips as well as near_plane; null for none. Since interface version 2. */
bh_tome_status bh_tome_query_clipped(const bh_tome *tome, const bh_tome_camera *camera, const bh_tome_plane *clip_plane,
                                     const bool *closed_gates, size_t gate_count, uint32_t flags,
                                     bh_tome_scratch *scratch, bh_tome_result *result);

/* Tests a moving object against the last query's depths. True if that query drew none. */
bool bh_tome_is_box_visible(const bh_tome_scratch *scratch, const double low[3], const double high[3]);

#ifdef __cplusplus
}
#endif

#endif
