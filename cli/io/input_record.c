#include "io/input_record.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef int comparison(const void *a, const void *b);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *files;    // A tree of struct file_id.
static void *mappings; // A tree of struct mapping.

// Takes over `item`, which is from malloc() or NULL.
static bool insert(void **tree, void *item, comparison *compare)
{
    pthread_mutex_lock(&lock);
    void *const *node = item ? (void *const *)tsearch(item, tree, compare) : NULL;
    if (!node || *node != item)
        free(item);
    pthread_mutex_unlock(&lock);
    return node != NULL;
}

static void *find(void **tree, const void *key, comparison *compare)
{
    pthread_mutex_lock(&lock);
    void *const *node = (void *const *)tfind(key, tree, compare);
    void *item = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    return item;
}

struct file_id {
    uint64_t device, inode;
};

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_id));
}

bool record_input(const struct stat *file)
{
    struct file_id *id = malloc(sizeof *id);
    if (id)
        *id = (struct file_id){file->st_dev, file->st_ino};
    return insert(&files, id, compare_ids);
}

bool is_recorded_input(const struct stat *file)
{
    return find(&files, &(struct file_id){file->st_dev, file->st_ino}, compare_ids);
}

struct span {
    uintptr_t start, end;
};

struct mapping {
    struct span span;
    char name[];
};

static struct span span_of(struct slice bytes)
{
    return (struct span){(uintptr_t)bytes.data, (uintptr_t)bytes.data + bytes.size};
}

// Two that overlap are equal.
static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static struct mapping *mapping_of(struct slice bytes)
{
    const struct span span = span_of(bytes);
    return find(&mappings, &span, compare_spans);
}

bool record_mapping(struct slice bytes, const char *name)
{
    struct mapping *mapping = malloc(sizeof *mapping + strlen(name) + 1);
    if (mapping) {
        mapping->span = span_of(bytes);
        memcpy(mapping->name, name, strlen(name) + 1);
    }
    return insert(&mappings, mapping, compare_spans);
}

void erase_mapping(struct slice bytes)
{
    struct mapping *mapping = mapping_of(bytes);
    pthread_mutex_lock(&lock);
    if (mapping)
        tdelete(mapping, &mappings, compare_spans);
    pthread_mutex_unlock(&lock);
    free(mapping);
}

const char *file_mapped_at(const void *address)
{
    const struct mapping *mapping = mapping_of((struct slice){address, 1});
    return mapping ? mapping->name : NULL;
}
