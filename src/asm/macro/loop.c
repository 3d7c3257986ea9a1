// .rept, .irp and .irpc. A body with nothing to put in is read where it stands; any other is written out for all
// rounds.
#include "asm/macro/arguments.h"
#include "asm/macro/macro.h"
#include "asm/source/cursor.h"

#include <inttypes.h>

enum { ROUND_COST = 8 };

struct loop {
    enum loop_kind kind;
    struct parameter parameter;
    uint64_t rounds;
    struct slice body;
};

static uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// header = expression | name ',' arguments | name ',' argument
static bool read_header(struct assembler *as, struct loop *loop)
{
    if (loop->kind == LOOP_REPEAT) {
        const char *where = asm_peek(as);
        int64_t count;
        if (!asm_read_number(as, &count))
            return false;
        loop->rounds = (uint64_t)count;
        return count < 0 ? asm_error(as, where, "the count is negative: %" PRId64, count) : asm_expect_end(as);
    }
    struct slice bytes;
    if (!asm_read_name(as, "a parameter name", &loop->parameter.name) || !asm_expect(as, ','))
        return false;
    if (!(loop->kind == LOOP_OVER_BYTES ? read_lone_argument(as, &bytes) : read_argument_list(as)))
        return false;
    if (loop->kind == LOOP_OVER_BYTES)
        split_into_arguments(as);
    loop->rounds = as->macros.arguments.count;
    return asm_expect_end(as);
}

static struct source *new_loop_source(struct assembler *as, const struct loop *loop, uint64_t size)
{
    static const char names[][6] = {".rept", ".irp", ".irpc"};
    struct source *source = source_new_expansion(as, size);
    if (source) {
        source->name = slice_of(names[loop->kind]);
        source->body = asm_glance(as, loop->body.data);
        source->body_size = loop->body.size;
    }
    return source;
}

static const struct parameter_list *keep_parameter(struct assembler *as, struct slice name)
{
    struct parameter *parameter = ASM_NEW(as, struct parameter);
    struct parameter_list *list = ASM_NEW(as, struct parameter_list);
    parameter->name = asm_keep_text(as, name);
    *list = (struct parameter_list){.items = parameter, .count = 1};
    return list;
}

static bool write_out_rounds(struct assembler *as, const struct loop *loop, struct template *template)
{
    const bool has_parameter = loop->kind != LOOP_REPEAT;
    const struct parameter_list parameters = {.items = &loop->parameter, .count = has_parameter};
    const struct macro_argument *arguments = as->macros.arguments.items;
    compile_template(as->memory, &as->macros, template, loop->body, &parameters, has_parameter);
    uint64_t size = saturating_product(loop->rounds, template->fixed_size + template->pieces.count);
    if (has_parameter && size <= as->limits.expansion_size) {
        size = 0;
        for (uint64_t round = 0; round < loop->rounds; round++)
            size += template_size(template, &arguments[round]);
    }
    struct source *source = new_loop_source(as, loop, size);
    if (!source)
        return false;
    if (has_parameter && as->macros.alternate)
        source->bare_names = keep_parameter(as, loop->parameter.name);
    char *out = source_reserve(source, size);
    for (uint64_t round = 0; round < loop->rounds; round++)
        out = expand_template(&as->macros, template, has_parameter ? &arguments[round] : NULL, round, out);
    source_enter_text(as, source, out);
    return true;
}

// loop = ('.rept' | '.irp' | '.irpc') header NEWLINE body '.endr'
bool handle_loop(struct assembler *as, int kind)
{
    struct loop loop = {.kind = (enum loop_kind)kind};
    const bool is_read = read_header(as, &loop);
    if (!read_body(as, BLOCK_LOOP, &loop.body) || !is_read)
        return false;
    if (!loop.rounds || !loop.body.size)
        return true;
    if (kind != LOOP_REPEAT || memchr(loop.body.data, '\\', loop.body.size)) {
        struct template template = {0};
        const bool is_entered = write_out_rounds(as, &loop, &template);
        memory_free(as->memory, template.pieces.items);
        return is_entered;
    }
    struct source *source = new_loop_source(as, &loop, saturating_product(loop.rounds, loop.body.size + ROUND_COST));
    if (source)
        source_enter_in_place(as, source, loop.body, loop.rounds);
    return source != NULL;
}
