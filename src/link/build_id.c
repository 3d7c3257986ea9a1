// The note that identifies an output. A hash covers the whole file, with zeros for the id.
#include "link/state.h"

#include "object/elf/output.h"

#include <md5.h>
#include <sha1.h>
#include <unistd.h>
#include <xxhash.h>

#define BUILD_ID_SECTION ".note.gnu.build-id"

enum { NOTE_HEADER_SIZE = 16, UUID_SIZE = 16 };

static size_t size_of(const struct build_id *id)
{
    static const uint8_t sizes[] = {
        [BUILD_ID_MD5] = MD5_DIGEST_LENGTH, [BUILD_ID_SHA1] = SHA1_DIGEST_LENGTH, [BUILD_ID_UUID] = UUID_SIZE};
    return id->kind == BUILD_ID_SIZED ? id->size : sizes[id->kind];
}

bool link_replaces_build_id(const struct linker *linker, const struct object_section *section)
{
    return size_of(&linker->options->build_id) && slice_is(section->name, BUILD_ID_SECTION);
}

void link_make_build_id(struct linker *linker)
{
    const size_t size = size_of(&linker->options->build_id);
    if (!size)
        return;
    struct buffer note = {.memory = linker->memory};
    elf_append_note(&note, "GNU", NT_GNU_BUILD_ID, (struct slice){memory_alloc(linker->memory, size, 1), size});
    note.size -= -size % 4; // lld leaves out the padding.
    linker->build_id = link_add_table(linker, SLICE(BUILD_ID_SECTION), SHT_NOTE, SHF_ALLOC, 4, note.size);
    linker->build_id->data = note.data;
}

// An id longer than the hash goes on with hashes of the hash.
static void put_xxh3(const struct image *file, uint8_t *id, size_t size)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        memory_fail(file->memory);
    XXH3_128bits_reset(state);
    for (size_t i = 0; i < file->pieces.count; i++)
        XXH3_128bits_update(state, file->pieces.items[i].data, file->pieces.items[i].size);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    for (size_t done = 0; done < size; done += sizeof hash) {
        memcpy(id + done, &hash, size - done < sizeof hash ? size - done : sizeof hash);
        hash = XXH3_128bits(&hash, sizeof hash);
    }
}

static void put_md5(const struct image *file, uint8_t *id)
{
    MD5_CTX state;
    MD5Init(&state);
    for (size_t i = 0; i < file->pieces.count; i++)
        MD5Update(&state, (const uint8_t *)file->pieces.items[i].data, file->pieces.items[i].size);
    MD5Final(id, &state);
}

static void put_sha1(const struct image *file, uint8_t *id)
{
    SHA1_CTX state;
    SHA1Init(&state);
    for (size_t i = 0; i < file->pieces.count; i++)
        SHA1Update(&state, (const uint8_t *)file->pieces.items[i].data, file->pieces.items[i].size);
    SHA1Final(id, &state);
}

void link_fill_build_id(struct linker *linker, const struct image *file)
{
    if (!linker->build_id)
        return;
    const struct build_id *wanted = &linker->options->build_id;
    uint8_t *id = (uint8_t *)linker->build_id->data + NOTE_HEADER_SIZE;
    switch (wanted->kind) {
    case BUILD_ID_SIZED:
        if (wanted->bytes)
            memcpy(id, wanted->bytes, wanted->size);
        else
            put_xxh3(file, id, wanted->size);
        break;
    case BUILD_ID_MD5:
        put_md5(file, id);
        break;
    case BUILD_ID_SHA1:
        put_sha1(file, id);
        break;
    case BUILD_ID_UUID:
        if (getentropy(id, UUID_SIZE) != 0)
            link_report(linker, SEVERITY_ERROR, NULL, NULL, "the system gives no random bytes for the build id");
        break;
    }
}
