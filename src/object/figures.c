#include "object/figures.h"

#include "base/name_map.h"

const struct shared_size shared_sizes[SHARED_SIZE_COUNT] = {
    [SHARED_LDS] = {"group_segment_fixed_size", ".group_segment_fixed_size", "LDS", false},
    [SHARED_SCRATCH] = {"private_segment_fixed_size", ".private_segment_fixed_size", "scratch", false},
    [SHARED_KERNARGS] = {"kernarg_size", ".kernarg_segment_size", "arguments", true},
};

static unsigned field_with_role(const struct target *target, const struct kernel *kernel, enum descriptor_role role)
{
    const size_t field = descriptor_field_with_role(target, role);
    return field < DESCRIPTOR_FIELD_ROWS ? descriptor_bits(kernel->descriptor_bytes.data, field) : 0;
}

struct register_counts registers_within(const struct target *target, struct register_counts allocated, unsigned vectors)
{
    if (vectors >= allocated.vectors)
        return allocated;
    const unsigned vgprs = allocated.vgprs < vectors ? allocated.vgprs : vectors;
    const unsigned agprs = target_has(target, FEATURE_AGPRS_FOLLOW_VGPRS) ? vectors - vgprs : vectors;
    return (struct register_counts){vgprs, agprs, allocated.sgprs, vectors};
}

struct register_counts allocated_registers(const struct target *target, const struct kernel *kernel)
{
    const struct descriptor_registers_row *units = descriptor_registers(target);
    unsigned vectors = field_with_role(target, kernel, DESCRIPTOR_ROLE_VGPRS) + 1;
    vectors *= (unsigned)(kernel->wave64 ? units->vgprs64 : units->vgprs32);
    struct register_counts counts = {vectors, vectors, NO_REGISTER_LIMIT, vectors};
    if (units->sgprs)
        counts.sgprs = (field_with_role(target, kernel, DESCRIPTOR_ROLE_SGPRS) + 1) * (unsigned)units->sgprs;
    if (target_has(target, FEATURE_AGPRS_FOLLOW_VGPRS) && !kernel->is_version2) {
        const unsigned first_agpr = ACCUM_UNIT * (field_with_role(target, kernel, DESCRIPTOR_ROLE_ACCUM_OFFSET) + 1);
        counts.vgprs = first_agpr < vectors ? first_agpr : vectors;
        counts.agprs = vectors - counts.vgprs;
    }
    return counts;
}

uint64_t size_in_descriptor(const struct target *target, const struct kernel *kernel, const struct shared_size *size)
{
    return kernel_field(target, kernel, size->directive, 0);
}

uint64_t size_at_launch(const struct target *target, const struct kernel *kernel, const struct shared_size *size)
{
    return metadata_number(kernel->metadata, size->key, size_in_descriptor(target, kernel, size));
}

bool sizes_disagree(const struct target *target, const struct kernel *kernel, const struct shared_size *size)
{
    const uint64_t stated = size_in_descriptor(target, kernel, size);
    return (stated || !size->may_be_unstated) && stated != metadata_number(kernel->metadata, size->key, stated);
}

void launch_target(const struct target *target, const struct kernel *kernel, struct target *out)
{
    *out = *target;
    target_set_feature(out, FEATURE_WAVE64, kernel->wave64);
    target_set_feature(out, FEATURE_CUMODE, !kernel_field(target, kernel, "workgroup_processor_mode", 1));
}

struct kernel_demands demands_of(const struct target *target, const struct kernel *kernel)
{
    const struct register_counts allocated = allocated_registers(target, kernel);
    return (struct kernel_demands){
        .vgprs = allocated.vectors,
        .sgprs = allocated.sgprs == NO_REGISTER_LIMIT ? 0 : allocated.sgprs,
        .lds_size = size_at_launch(target, kernel, &shared_sizes[SHARED_LDS]),
        .workgroup_size = metadata_number(kernel->metadata, ".max_flat_workgroup_size", workgroup_limit_table->size),
        .needs_that_size = metadata_list(kernel->metadata, ".reqd_workgroup_size").count};
}

void attach_metadata(struct code_object *code)
{
    struct name_map kernels = {0};
    name_map_reserve(code->object.memory, &kernels, code->kernels.count);
    for (size_t i = 0; i < code->kernels.count; i++)
        if (!code->kernels.items[i].is_version2)
            *name_map_slot(code->object.memory, &kernels, code->kernels.items[i].descriptor->name) =
                &code->kernels.items[i];
    for (size_t i = 0; i < code->object.documents.count; i++) {
        const struct metadata_document *document = &code->object.documents.items[i];
        const struct metadata entries = metadata_list(document->root, "amdhsa.kernels");
        for (size_t j = 0; j < entries.count; j++) {
            struct kernel *kernel = name_map_get(&kernels, metadata_text(&entries.items[j], ".symbol"));
            if (kernel && !kernel->metadata) {
                kernel->metadata = &entries.items[j];
                kernel->metadata_where = document->where;
            }
        }
    }
}
