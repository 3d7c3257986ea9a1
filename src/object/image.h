// An output file as a list of pieces, so that big sections go from where they were made to the file with no copy.
#ifndef WAVESMITH_OBJECT_IMAGE_H
#define WAVESMITH_OBJECT_IMAGE_H

#include "base/buffer.h"

#include <stdint.h>

// Start one as (struct image){.memory = memory}. The pieces are borrowed, and follow one another with no gaps.
struct image {
    struct memory *memory;
    VECTOR(struct slice) pieces;
    uint64_t size;
    const char *zeros; // What all padding points at.
};

void image_append(struct image *image, const void *data, size_t size);

// Appends zeros until the image is `size` bytes long.
void image_pad_to(struct image *image, uint64_t size);

// Writes all image->size bytes.
void image_copy(const struct image *image, char *out);

// The same, into a block of the image's memory that memory_free() can free.
struct slice image_flatten(const struct image *image);

#endif
