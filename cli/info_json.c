#include "info_json.h"

#include "base/escape.h"
#include "dis/demangle.h"
#include "isa/generated_tables.h"

#include <jansson.h>

static bool write_elements(void *context, const char *data, size_t size)
{
    struct json_list *list = context;
    const size_t skipped = !list->has_element;
    list->has_element = true;
    return stream_write(list->out, (struct slice){data + skipped, size - skipped});
}

void json_list_start(struct json_list *list, struct stream *out, struct memory *memory)
{
    *list = (struct json_list){{.text.memory = memory, .sink = {write_elements, list}}, out, false};
    buffer_append_text(&out->text, "{\"code_objects\": [");
}

void json_list_end(struct json_list *list)
{
    stream_flush(&list->stream);
    buffer_append_text(&list->out->text, "\n]}\n");
}

// JSON has no way to say bytes that are not UTF-8, so a name with such bytes is given as a terminal would show it.
static json_t *string_of(struct memory *memory, struct slice text)
{
    json_t *string = json_stringn(text.size ? text.data : "", text.size);
    return string ? string : json_string(printable(memory, text));
}

static json_t *string_or_null(struct memory *memory, struct slice text)
{
    return text.size ? string_of(memory, text) : json_null();
}

static json_t *arguments_of(struct memory *memory, const struct kernel_info *info)
{
    json_t *list = json_array();
    for (size_t i = 0; i < info->arguments.count; i++) {
        const struct kernel_argument *argument = &info->arguments.items[i];
        if (json_array_append_new(
                list, json_pack("{so so so so sI sI sb}", "name", string_or_null(memory, argument->name), "type",
                                string_or_null(memory, argument->type), "kind", string_or_null(memory, argument->kind),
                                "address_space", string_or_null(memory, argument->address_space), "offset",
                                (json_int_t)argument->offset, "size", (json_int_t)argument->size, "hidden",
                                argument->is_hidden)))
            memory_fail(memory);
    }
    return list;
}

static json_t *mix_of(struct memory *memory, const struct instruction_mix *mix)
{
    json_t *counts = json_object();
    for (size_t i = 0; i <= INSTRUCTION_CLASS_COUNT; i++) {
        const bool is_class = i < INSTRUCTION_CLASS_COUNT;
        if (json_object_set_new(counts, is_class ? instruction_class_names[i] : "unknown",
                                json_integer((json_int_t)(is_class ? mix->by_class[i] : mix->unknown))))
            memory_fail(memory);
    }
    return counts;
}

static json_t *kernel_of(struct memory *memory, const struct code_object *code, const struct kernel_info *info)
{
    struct instruction_mix mix;
    count_instructions(code, info, &mix);
    const struct slice name = info->kernel->name;
    struct buffer demangled = {.memory = memory};
    const bool is_mangled = append_demangled(&demangled, name);
    // clang-format off
    json_t *kernel = json_pack("{so so sI sI sI sI sI sI sb si sI si si ss sI so sI so}",
        "name", string_of(memory, name),
        "demangled_name", string_of(memory, is_mangled ? buffer_slice(&demangled) : name),
        "code_size", (json_int_t)info->code_size,
        "vgprs", (json_int_t)info->vgprs,
        "agprs", (json_int_t)info->agprs,
        "sgprs", (json_int_t)info->sgprs,
        "lds_size", (json_int_t)info->demands.lds_size,
        "scratch_size", (json_int_t)info->scratch_size,
        "dynamic_stack", info->uses_dynamic_stack,
        "wave_size", info->kernel->wave64 ? 64 : 32,
        "max_workgroup_size", (json_int_t)info->demands.workgroup_size,
        "occupancy", (int)info->occupancy.waves,
        "max_occupancy", (int)info->occupancy.most_waves,
        "occupancy_limit", occupancy_limit_name(info->occupancy.limit),
        "instructions", (json_int_t)mix.total,
        "instruction_mix", mix_of(memory, &mix),
        "kernarg_size", (json_int_t)info->kernarg_size,
        "arguments", arguments_of(memory, info));
    // clang-format on
    buffer_free(&demangled);
    return kernel;
}

static int append_json(const char *data, size_t size, void *out)
{
    buffer_append(out, data, size);
    return 0;
}

static void write_json(struct buffer *out, json_t *value, size_t flags)
{
    const bool written = value && json_dump_callback(value, append_json, out, flags | JSON_ENSURE_ASCII) == 0;
    json_decref(value);
    if (!written)
        memory_fail(out->memory);
}

void write_object_json(const struct job *job, const struct binary *binary, const struct code_object *code,
                       const struct kernel_info *kernels, size_t count)
{
    struct buffer *out = &job->out->text;
    const struct container_member *member = binary->member;
    char id[TARGET_ID_CAPACITY];
    buffer_append_text(out, ",\n {");
    write_json(out,
               json_pack("{so so so ss si sb sI}", "file", string_of(job->memory, slice_of(binary->container->name)),
                         "bundle", member->id.size ? json_integer((json_int_t)member->bundle) : json_null(),
                         "bundle_entry", string_or_null(job->memory, member->id), "target",
                         target_id(&code->target, id), "version", (int)identity_version(code->object.identity),
                         "loadable", code->is_linked, "size", (json_int_t)member->bytes.size),
               JSON_EMBED);
    buffer_append_text(out, ", \"kernels\": [");
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ",\n  " : "\n  ");
        write_json(out, kernel_of(job->memory, code, &kernels[i]), 0);
        stream_flush_if_full(job->out);
    }
    buffer_append_text(out, "]}");
}
