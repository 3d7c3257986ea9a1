// Offload bundles, plain and compressed, and host files with fat binaries. Members must survive being bundled again.
#include "harness.h"
#include "object/bundle/writer.h"
#include "object/selection.h"

enum { ONE_PROCESSOR = 1, SOME_KERNELS = 2, CODE_OBJECTS_ONLY = 4 };
enum { DECOMPRESSED_LIMIT = 1 << 20 };

static struct container container_of(const struct trial *trial)
{
    return (struct container){"input", trial->data, DECOMPRESSED_LIMIT};
}

static bool bundle_again(void *context, const struct container_member *members, size_t count)
{
    struct trial *trial = context;
    struct memory *memory = trial->job.memory;
    const struct container container = container_of(trial);
    for (const struct container_member *member = members; member < members + count; member++) {
        append_member_name(&trial->output, &container, member);
        struct image image = {.memory = memory};
        bundle_write(&(struct bundle_entry){member->id, member->bytes}, 1, &(struct bundle_format){1}, &image);
        char *bytes = memory_resize(memory, NULL, image.size, 1);
        image_copy(&image, bytes);
        const struct bundle_reader reader = {memory, trial->job.diagnostics, "output"};
        struct bundle bundle;
        if (!bundle_read(&reader, (struct slice){bytes, image.size}, &bundle) ||
            (member->bytes.size && (bundle.entries.count != 1 || !slice_equal(bundle.entries.items->id, member->id) ||
                                    !slice_equal(bundle.entries.items->bytes, member->bytes))))
            break_promise(trial, "a bundle gives back what was put in");
        memory_free(memory, bytes);
    }
    return true;
}

void fuzz(struct trial *trial)
{
    const struct container container = container_of(trial);
    struct selection selection = {.target = trial->choices & ONE_PROCESSOR ? &trial->target : NULL,
                                  .kernels.text = trial->choices & SOME_KERNELS ? "saxpy" : NULL,
                                  .code_objects_only = trial->choices & CODE_OBJECTS_ONLY};
    if (!select_members(&container, &selection, trial->job.memory, trial->job.diagnostics, bundle_again, trial) &&
        is_quiet(trial))
        break_promise(trial, "a container that is refused gets an error");
}
