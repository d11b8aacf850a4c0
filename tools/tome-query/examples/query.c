/* Streams a tome in, and prints what a camera sees with every gate open and then closed.
 *
 *     cc query.c -I ../include libbakehouse_tome_query.a -lpthread -ldl -lm -o query
 *     ./query level.tome EYE FORWARD [MIRROR_POINT MIRROR_NORMAL]
 *
 * Each of those is three numbers. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bakehouse_tome.h"

static const char *path;

static void check(bh_tome_status status) {
    if (status != BH_TOME_OK) {
        fprintf(stderr, "%s: %s\n", path, bh_tome_describe(status));
        exit(2);
    }
}

/* Reads up to *length bytes, and leaves in it how many there were. */
static void *read_part(FILE *file, uint64_t offset, size_t *length) {
    void *bytes = malloc(*length);
    *length = bytes && fseek(file, (long)offset, SEEK_SET) == 0 ? fread(bytes, 1, *length, file) : 0;
    return bytes;
}

static bh_tome *stream_in(FILE *file) {
    size_t length = BH_TOME_PREFIX_LENGTH;
    void *bytes = read_part(file, 0, &length);
    check(bh_tome_header_length(bytes, length, &length));
    free(bytes);

    bh_tome *tome;
    bytes = read_part(file, 0, &length);
    check(bh_tome_open_header(bytes, length, &tome));
    free(bytes);

    /* A game would load only the tiles whose low and high corners are near the player. */
    for (size_t index = 0; index < bh_tome_tile_count(tome); index++) {
        bh_tome_tile tile;
        check(bh_tome_get_tile(tome, index, &tile));
        length = (size_t)tile.length;
        bytes = read_part(file, tile.offset, &length);
        check(bh_tome_load_tile(tome, index, bytes, length));
        free(bytes);
    }
    return tome;
}

int main(int argc, char **argv) {
    path = argc == 8 || argc == 14 ? argv[1] : NULL;
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file) {
        fprintf(stderr, "give a tome that can be read, an eye, a direction, and for a mirror a point and a normal\n");
        return 2;
    }
    bh_tome *tome = stream_in(file);
    fclose(file);

    bh_tome_camera camera = {{0, 0, 0}, {0, 0, 0}, {0, 1, 0}, 60, 0, 16.0 / 9, 0.1, 0};
    bh_tome_plane mirror = {{0, 0, 0}, {0, 0, 0}};
    bool has_mirror = argc == 14;
    double low[3], high[3]; /* A moving object of 0.6 m, ten times the forward vector ahead. */
    for (int axis = 0; axis < 3; axis++) {
        camera.eye[axis] = atof(argv[2 + axis]);
        camera.forward[axis] = atof(argv[5 + axis]);
        mirror.point[axis] = has_mirror ? atof(argv[8 + axis]) : 0;
        mirror.normal[axis] = has_mirror ? atof(argv[11 + axis]) : 0;
        low[axis] = camera.eye[axis] + 10 * camera.forward[axis] - 0.3;
        high[axis] = low[axis] + 0.6;
    }
    bh_tome_scratch *scratch = bh_tome_scratch_new(tome, BH_TOME_DEFAULT_CELLS);
    size_t gates = bh_tome_gate_count(tome);
    bool *closed = (bool *)calloc(gates + 1, sizeof(bool));

    for (int are_closed = 0; are_closed < 2; are_closed++) {
        for (size_t gate = 0; gate < gates; gate++) closed[gate] = are_closed;
        bh_tome_result result;
        check(bh_tome_query_clipped(tome, &camera, has_mirror ? &mirror : NULL, closed, gates, BH_TOME_DRAW_DEPTH,
                                    scratch, &result));
        printf("gates %s: the box ahead is %s\n", are_closed ? "closed" : "open",
               bh_tome_is_box_visible(scratch, low, high) ? "visible" : "hidden");
        for (size_t index = 0; index < result.count; index++) {
            bh_tome_object object;
            check(bh_tome_get_object(tome, result.objects[index].index, &object));
            printf("  %" PRIu64 " %.*s at %.1f m\n", object.id, (int)object.name_length, object.name,
                   (double)result.objects[index].distance);
        }
    }
    free(closed);
    bh_tome_scratch_free(scratch);
    bh_tome_free(tome);
    return 0;
}
