#include "object/image.h"

enum { SHARED_ZEROS = 4096 };

void image_append(struct image *image, const void *data, size_t size)
{
    if (size)
        *VECTOR_PUSH(image->memory, image->pieces) = (struct slice){data, size};
    image->size += size;
}

void image_pad_to(struct image *image, uint64_t size)
{
    if (size > image->size && !image->zeros)
        image->zeros = memory_alloc(image->memory, SHARED_ZEROS, 1);
    while (size > image->size)
        image_append(image, image->zeros, size - image->size < SHARED_ZEROS ? size - image->size : SHARED_ZEROS);
}

void image_copy(const struct image *image, char *out)
{
    for (size_t i = 0; i < image->pieces.count; i++) {
        memcpy(out, image->pieces.items[i].data, image->pieces.items[i].size);
        out += image->pieces.items[i].size;
    }
}

struct slice image_flatten(const struct image *image)
{
    char *const bytes = memory_resize(image->memory, NULL, image->size, 1);
    image_copy(image, bytes);
    return (struct slice){bytes, image->size};
}
