// Refuses every instruction until the instruction tables are in place.
#include "codec/operands.h"
#include "syntax/parse.h"
#include "syntax/print.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool decode_instruction(const struct target *t, const void *b, size_t a, struct instruction *o)
{
    return false;
}
const char *instruction_mnemonic(const struct instruction *i)
{
    return "";
}
enum instruction_class instruction_class(const struct instruction *i)
{
    return INSTRUCTION_CLASS_CONTROL;
}
bool instruction_has_trait(const struct instruction *i, enum trait t)
{
    return false;
}
bool instruction_branch_distance(const struct instruction *i, int64_t *d)
{
    return false;
}
bool instruction_modifier(const struct instruction *i, const char *n, int64_t *v)
{
    return false;
}
size_t instruction_operands(const struct target *t, const struct instruction *i,
                            struct operand o[INSTRUCTION_MAX_OPERANDS])
{
    return 0;
}
char *print_instruction(const struct target *t, const struct instruction *i, struct slice s, char *o)
{
    return o;
}
char *print_instruction_exact(const struct target *t, const struct instruction *i, struct slice s, enum exact_syntax x,
                              char *o)
{
    return NULL;
}
bool parse_instruction(const struct target *t, const struct parse_host *h, const char **c, struct parsed_instruction *o)
{
    if (h->report)
        h->report(h->context, SEVERITY_ERROR, NULL, *c, "invalid instruction");
    return false;
}
