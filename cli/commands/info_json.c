#include "commands/info_json.h"

#include "base/demangle.h"
#include "commands/kernel_facts.h"
#include "io/json.h"

static json_t *text_or_null(struct memory *memory, ws_text text)
{
    return text.size ? json_of_text(memory, slice_of_text(text)) : json_null();
}

static json_t *arguments_of(const struct kernel_facts *facts)
{
    struct memory *memory = facts->memory;
    json_t *list = json_array();
    for (size_t i = 0; i < facts->argument_count; i++) {
        const ws_argument *argument = &facts->arguments[i];
        list = json_with_item(list, json_pack("{so so so so sI sI sb}", "name", text_or_null(memory, argument->name),
                                              "type", text_or_null(memory, argument->type), "kind",
                                              text_or_null(memory, argument->kind), "address_space",
                                              text_or_null(memory, argument->address_space), "offset",
                                              (json_int_t)argument->offset, "size", (json_int_t)argument->size,
                                              "hidden", argument->is_hidden));
    }
    return list;
}

static json_t *mix_of(const struct kernel_facts *facts)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < CLASS_COUNT; i++)
        counts =
            json_with_member(counts, slice_of(ws_class_name((ws_class)i)), json_integer((json_int_t)facts->mix[i]));
    return json_with_member(counts, SLICE("unknown"), json_integer((json_int_t)facts->unknown_words));
}

static json_t *kernel_of(const struct kernel_facts *facts)
{
    const ws_kernel *kernel = facts->kernel;
    const struct slice name = slice_of(kernel->name);
    struct buffer demangled = {.memory = facts->memory};
    const bool is_mangled = append_demangled(&demangled, name);
    // clang-format off
    json_t *json = json_pack("{so so sI sI sI sI sI sI sb si sI si si ss sI so sI so}",
        "name", json_of_text(facts->memory, name),
        "demangled_name", json_of_text(facts->memory, is_mangled ? buffer_slice(&demangled) : name),
        "code_size", (json_int_t)kernel->code_size,
        "vgprs", (json_int_t)kernel->vgprs,
        "agprs", (json_int_t)kernel->agprs,
        "sgprs", (json_int_t)kernel->sgprs,
        "lds_size", (json_int_t)kernel->lds_size,
        "scratch_size", (json_int_t)kernel->scratch_size,
        "dynamic_stack", kernel->has_dynamic_stack,
        "wave_size", (int)ws_target_wave_size(kernel->target),
        "max_workgroup_size", (json_int_t)kernel->max_workgroup_size,
        "occupancy", (int)kernel->waves_per_simd,
        "max_occupancy", (int)kernel->max_waves_per_simd,
        "occupancy_limit", kernel->occupancy_limit,
        "instructions", (json_int_t)facts->instruction_count,
        "instruction_mix", mix_of(facts),
        "kernarg_size", (json_int_t)kernel->kernarg_size,
        "arguments", arguments_of(facts));
    // clang-format on
    buffer_free(&demangled);
    return json;
}

void write_object_json(const struct job *job, const struct binary *binary, const ws_code_object *code_object)
{
    struct buffer *out = &job->out->text;
    const ws_member *member = binary->member;
    buffer_append_text(out, ",\n {");
    // clang-format off
    append_json(out, json_pack("{so so so ss si sb sI}",
        "file", json_of_text(job->memory, slice_of(binary->file)),
        "bundle", member->id.size ? json_integer((json_int_t)member->bundle) : json_null(),
        "bundle_entry", text_or_null(job->memory, member->id),
        "target", ws_target_id(ws_code_object_target(code_object)),
        "version", (int)ws_code_object_version(code_object),
        "loadable", ws_code_object_is_loadable(code_object),
        "size", (json_int_t)member->file.size), JSON_EMBED);
    // clang-format on
    buffer_append_text(out, ", \"kernels\": [");
    struct kernel_facts facts = {job->memory, code_object};
    for (const char *separator = "\n  "; next_kernel(&facts); separator = ",\n  ") {
        buffer_append_text(out, separator);
        append_json(out, kernel_of(&facts), 0);
        stream_flush_if_full(job->out);
    }
    buffer_append_text(out, "]}");
}
