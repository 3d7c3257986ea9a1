#include "asm/amdgpu/metadata_values.h"

#include "object/descriptor.h"

struct reading {
    struct assembler *as;
    struct hsa_document *document;
    struct slice yaml;
    const struct metadata *kernels;
};

static void set_number(struct metadata *value, int64_t number)
{
    value->kind = number < 0 ? METADATA_NEGATIVE : METADATA_UNSIGNED;
    value->number = (uint64_t)number;
    value->is_expression = false;
}

// The expression is parsed where it stands in the source, so that an error points into it.
static bool read_value(const struct reading *reading, struct metadata *value, struct slice key, struct slice descriptor)
{
    struct assembler *as = reading->as;
    const char *start = reading->yaml.data + value->place;
    const char *line_end = start + strcspn(start, "\r\n");
    const char *after_tag = *start == '!' ? start + strcspn(start, " \t\r\n") : start;
    as->cursor = memmem(after_tag, (size_t)(line_end - after_tag), value->text.data, value->text.size);
    if (!as->cursor)
        return asm_error(as, start, "an expression in the metadata must stand on one line, without escapes");
    const char *end = as->cursor + value->text.size;
    struct term term;
    if (!asm_read_term(as, &term))
        return false;
    if (as->cursor < end)
        return asm_expected(as, "an operator, or the end of the value");
    if (as->cursor > skip_blanks(end))
        return asm_error(as, start, "YAML ends this expression at the comma; put it in quotes");
    if (term.tree)
        *ASM_PUSH(as, reading->document->unknown) = (struct computed_value){value, term.tree, key, descriptor};
    else
        set_number(value, term.number);
    return true;
}

static bool read_values(const struct reading *reading, struct metadata *node, struct slice key, struct slice descriptor)
{
    if (node->kind < METADATA_LIST)
        return !node->is_expression || read_value(reading, node, key, descriptor);
    bool sound = true;
    for (size_t i = 0; i < node->count; i++) {
        struct metadata *child = node->kind == METADATA_MAP ? &node->entries[i].value : &node->items[i];
        if (child->kind >= METADATA_LIST || child->is_expression)
            sound &= read_values(reading, child, node->kind == METADATA_MAP ? node->entries[i].key.text : key,
                                 node == reading->kernels ? metadata_get(child, ".symbol")->text : descriptor);
    }
    return sound;
}

bool read_metadata_expressions(struct assembler *as, struct hsa_document *document, struct slice yaml)
{
    const char *cursor = as->cursor;
    const struct reading reading = {as, document, yaml, metadata_get(document->root, "amdhsa.kernels")};
    const bool sound = read_values(&reading, document->root, (struct slice){0}, (struct slice){0});
    as->cursor = cursor;
    return sound;
}

struct binding {
    struct assembler *as;
    const struct kernel_block *block; // NULL if there is none so far.
    struct slice unbound;             // A directive's name that has no value.
};

// The expression with the names of directives replaced by their values.
static const struct expression *bind(struct binding *binding, const struct expression *tree)
{
    struct assembler *as = binding->as;
    switch (tree->kind) {
    case EXPRESSION_SYMBOL: {
        const struct slice name = tree->symbol->name;
        if (tree->symbol->kind != ASM_SYMBOL_UNDEFINED || !slice_starts_with(name, DESCRIPTOR_DIRECTIVE_PREFIX))
            return tree;
        const struct expression *value = binding->block ? kernel_block_value(as, binding->block, name) : NULL;
        binding->unbound = value ? binding->unbound : name;
        return value ? value : tree;
    }
    case EXPRESSION_UNARY:
    case EXPRESSION_BINARY:
        return asm_operator_node(as, (enum expression_operator)tree->code, bind(binding, tree->operands[0]),
                                 tree->kind == EXPRESSION_BINARY ? bind(binding, tree->operands[1]) : NULL);
    case EXPRESSION_FUNCTION: {
        const struct expression **arguments = MEMORY_ARRAY(as->memory, const struct expression *, tree->count);
        for (size_t i = 0; i < tree->count; i++)
            arguments[i] = bind(binding, tree->arguments[i]);
        return asm_function(as, (enum expression_function)tree->code, arguments, tree->count);
    }
    default:
        return tree;
    }
}

static bool refuse_unbound(const struct binding *binding, struct slice descriptor, struct location location)
{
    struct assembler *as = binding->as;
    if (binding->block)
        return asm_error_at(as, location, "%s has no directive %.*s", as->target.processor->name,
                            SLICE_ARGS(binding->unbound));
    // The block may be there, and have had an error.
    if (descriptor.size && as->reports.error_count)
        return false;
    if (!descriptor.size)
        return asm_error_at(as, location, "%.*s has a value only in a kernel's entry", SLICE_ARGS(binding->unbound));
    return asm_error_at(as, location, "%.*s has no value, since no .amdhsa_kernel block makes the .symbol '%.*s'",
                        SLICE_ARGS(binding->unbound), SLICE_ARGS(descriptor));
}

static bool refuse_unknown(struct assembler *as, const struct computed_value *computed, struct value value,
                           struct location location)
{
    if (!value.add || value.add->kind != ASM_SYMBOL_UNDEFINED)
        return asm_refuse_value(as, value, location);
    const struct slice meant = asm_suggest_symbol(as, value.add->name);
    asm_error_at(as, location,
                 "invalid HSA metadata: %.*s needs an integer, not '%.*s', which is no symbol of the source",
                 SLICE_ARGS(computed->key), SLICE_ARGS(value.add->name));
    if (meant.size)
        asm_note_at(as, location, "did you mean '%.*s'?", SLICE_ARGS(meant));
    return false;
}

static bool compute(struct assembler *as, const struct hsa_document *document, const struct computed_value *computed,
                    bool is_last)
{
    struct binding binding = {as, kernel_block_of(as, computed->descriptor)};
    const struct expression *tree = bind(&binding, computed->expression);
    const struct location location = {document->start.source, document->start.where + computed->value->place};
    int64_t number = 0;
    if (binding.unbound.size)
        return is_last && refuse_unbound(&binding, computed->descriptor, location);
    if (!asm_evaluate(as, tree, &number))
        return is_last && refuse_unknown(as, computed, asm_value(as, tree), location);
    set_number(computed->value, number);
    return true;
}

bool compute_metadata_values(struct assembler *as, struct hsa_document *document, bool is_last)
{
    size_t left = 0;
    for (size_t i = 0; i < document->unknown.count && !as->halted; i++)
        if (!compute(as, document, &document->unknown.items[i], is_last))
            document->unknown.items[left++] = document->unknown.items[i];
    document->unknown.count = left;
    return !left;
}
