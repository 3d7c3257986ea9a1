#include "info/diff/diff.h"

#include "base/bytes.h"
#include "base/escape.h"
#include "base/name_map.h"
#include "info/diff/hunks.h"
#include "info/places.h"
#include "object/kernels.h"

#include <xxhash.h>

struct opened_member {
    struct elf_file elf;
    struct code_object code;
    const struct metadata *metadata;
};

// One of the three pointers is set, or none for the rest of the member.
struct item {
    const struct opened_member *member;
    const struct kernel_info *kernel;
    const struct function *function;
    const struct object_symbol *variable;
};

struct pair {
    const struct item *items[2]; // Either may be NULL.
};

// Items with one key, such as one template's copies in several bundles, are paired in their order.
struct queue {
    VECTOR(size_t) pairs; // Those that the first side has started.
    size_t taken;
};

struct comparison {
    const struct job *job;
    const struct container *containers;
    struct selection selections[2];
    bool is_brief;
    size_t side;             // Whose members are being visited.
    struct name_map hashes;  // To a struct copies.
    struct name_map waiting; // From the key of an item to a struct queue.
    VECTOR(struct pair) pairs;
};

// How many members with some bytes each side has, and how many of them have been passed over.
struct copies {
    XXH128_hash_t hash;
    size_t counts[2], skipped[2];
};

static struct copies *copies_of(struct comparison *comparison, struct slice bytes)
{
    struct copies *fresh = MEMORY_NEW(comparison->job->memory, struct copies);
    fresh->hash = XXH3_128bits(bytes.data, bytes.size);
    void **slot = name_map_slot(comparison->job->memory, &comparison->hashes,
                                (struct slice){(const char *)&fresh->hash, sizeof fresh->hash});
    return *slot = *slot ? *slot : fresh;
}

static bool count_copies(void *context, const struct container_member *members, size_t count)
{
    struct comparison *comparison = context;
    for (size_t i = 0; i < count; i++)
        copies_of(comparison, members[i].bytes)->counts[comparison->side]++;
    return true;
}

static const char *kind_of(const struct item *item)
{
    return item->kernel ? "kernel" : item->function ? "function" : item->variable ? "variable" : "other contents";
}

static struct slice name_of(const struct item *item)
{
    if (item->function)
        return item->function->symbol ? item->function->symbol->name : item->function->section->name;
    return item->kernel ? item->kernel->kernel->name : item->variable ? item->variable->name : SLICE("");
}

static bool is_lone_object(const struct container *container)
{
    return elf_has_magic(container->bytes) && container->bytes.size >= sizeof(Elf64_Ehdr) &&
           load16(container->bytes.data + offsetof(Elf64_Ehdr, e_machine)) == EM_AMDGPU;
}

// Two lone code objects are compared whatever their targets.
static struct slice key_of(const struct comparison *comparison, const struct item *item)
{
    char id[TARGET_ID_CAPACITY];
    const bool are_lone = is_lone_object(&comparison->containers[0]) && is_lone_object(&comparison->containers[1]);
    struct buffer key = {.memory = comparison->job->memory};
    buffer_printf(&key, "%s %s ", are_lone ? "" : target_id(&item->member->code.target, id), kind_of(item));
    buffer_append_slice(&key, name_of(item));
    return buffer_slice(&key);
}

static void add_item(struct comparison *comparison, struct item given)
{
    struct memory *memory = comparison->job->memory;
    struct item *item = MEMORY_NEW(memory, struct item);
    *item = given;
    struct queue **slot = (struct queue **)name_map_slot(memory, &comparison->waiting, key_of(comparison, item));
    struct queue *queue = *slot = *slot ? *slot : MEMORY_NEW(memory, struct queue);
    if (comparison->side && queue->taken < queue->pairs.count) {
        comparison->pairs.items[queue->pairs.items[queue->taken++]].items[1] = item;
        return;
    }
    if (!comparison->side)
        *VECTOR_PUSH(memory, queue->pairs) = comparison->pairs.count;
    *VECTOR_PUSH(memory, comparison->pairs) = comparison->side ? (struct pair){{NULL, item}} : (struct pair){{item}};
}

static void add_items(struct comparison *comparison, const struct opened_member *member,
                      const struct kernel_info *kernels)
{
    const struct code_object *code = &member->code;
    const struct kernel_pattern *pattern = &comparison->selections[comparison->side].kernels;
    for (size_t i = 0; i < code->kernels.count; i++)
        if (kernel_matches(comparison->job->memory, pattern, code->kernels.items[i].name))
            add_item(comparison, (struct item){member, .kernel = &kernels[i]});
    if (pattern->text)
        return;
    for (size_t i = 0; i < code->functions.count; i++) {
        const struct function *function = &code->functions.items[i];
        const bool is_descriptor = function->symbol && (is_descriptor_symbol(function->symbol) ||
                                                        function->symbol->type == SYMBOL_TYPE_HSA_KERNEL);
        if (!function->kernel && !is_descriptor && unpadded_end(code, function) > function->start)
            add_item(comparison, (struct item){member, .function = function});
    }
    for (size_t i = 0; i < code->object.symbols.count; i++) {
        const struct object_symbol *symbol = code->object.symbols.items[i];
        if (symbol->place == SYMBOL_IN_SECTION && symbol->size && holds_data(symbol->section) &&
            !is_descriptor_symbol(symbol))
            add_item(comparison, (struct item){member, .variable = symbol});
    }
    add_item(comparison, (struct item){member});
}

static bool open_members(void *context, const struct container_member *members, size_t count)
{
    struct comparison *comparison = context;
    const struct job *job = comparison->job;
    const size_t side = comparison->side;
    for (const struct container_member *each = members; each < members + count; each++) {
        struct copies *copies = copies_of(comparison, each->bytes);
        if (copies->skipped[side]++ < copies->counts[!side])
            continue;
        struct buffer name = {.memory = job->memory};
        append_member_name(&name, &comparison->containers[side], each);
        const struct slice bytes = {each->decompressed ? slice_copy(job->memory, each->bytes) : each->bytes.data,
                                    each->bytes.size};
        struct opened_member *member = MEMORY_NEW(job->memory, struct opened_member);
        const struct kernel_info *kernels;
        if (!elf_open(&member->elf, job->memory, job->diagnostics, buffer_text(&name), bytes) ||
            !code_object_read(&member->elf, comparison->selections[side].target, &member->code) ||
            !(kernels = read_kernel_info(&member->elf, &member->code, &member->metadata)))
            return false;
        add_items(comparison, member, kernels);
    }
    return true;
}

static void add_facts(struct lines *lines, const struct item *item)
{
    const struct code_object *code = &item->member->code;
    if (item->kernel)
        add_kernel_lines(lines, code, item->kernel);
    else if (item->variable)
        add_variable_lines(lines, code, item->variable);
    else if (!item->function)
        add_other_lines(lines, code, item->member->metadata);
}

static void append_title(struct buffer *out, const char *mark, const struct item *item)
{
    buffer_append_text(out, mark);
    append_printable(out, slice_of(item->member->elf.name));
    buffer_printf(out, ": %s%s", kind_of(item), name_of(item).size ? " " : "");
    append_printable(out, name_of(item));
    buffer_append_char(out, '\n');
}

static void compare_pair(void *context, size_t index, const struct job *job)
{
    const struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    struct buffer *out = &job->out->text;
    struct lines facts[2] = {{.text.memory = job->memory}, {.text.memory = job->memory}};
    struct lines code[2] = {facts[0], facts[1]};
    if (!pair->items[0] || !pair->items[1]) {
        const struct item *item = pair->items[!pair->items[0]];
        add_facts(facts, item);
        if (name_of(item).size || item->function || facts->list.count)
            append_title(out, "Only in ", item);
        return;
    }
    for (size_t side = 0; side < 2; side++) {
        const struct item *item = pair->items[side];
        const struct function *function = item->kernel ? item->kernel->kernel->function : item->function;
        add_facts(&facts[side], item);
        if (function)
            add_code_lines(&code[side], &item->member->code, function);
    }
    const size_t start = out->size;
    append_title(out, "--- ", pair->items[0]);
    append_title(out, "+++ ", pair->items[1]);
    const size_t after_titles = out->size;
    append_hunks(out, &facts[0], &facts[1], false);
    append_hunks(out, &code[0], &code[1], true);
    const bool differs = out->size > after_titles;
    if (!differs || comparison->is_brief)
        out->size = start;
    if (differs && comparison->is_brief)
        append_title(out, "Differs in ", pair->items[1]);
}

static bool visit_both(struct comparison *comparison, container_visitor *visit)
{
    const struct job *job = comparison->job;
    for (comparison->side = 0; comparison->side < 2; comparison->side++)
        if (!select_members(&comparison->containers[comparison->side], &comparison->selections[comparison->side],
                            job->memory, job->diagnostics, visit, comparison))
            return false;
    return true;
}

void compare_containers(const struct job *job, const struct container containers[2], const struct selection *selection,
                        bool is_brief)
{
    struct comparison comparison = {job, containers, {*selection, *selection}, is_brief};
    if (visit_both(&comparison, count_copies) && visit_both(&comparison, open_members))
        run_jobs(job, comparison.pairs.count, compare_pair, &comparison);
}
