// Prints random instructions of every form of one target in turn, as "BYTES<tab>TEXT", for the differential test.
#include "../unit/sampler.h"
#include "syntax/print.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct sampler sampler;
    if (argc != 5 || !sampler_init(&sampler, argv[1], argv[2], strtoull(argv[3], NULL, 0))) {
        (void)fputs("usage: samples PROCESSOR ATTRIBUTES SEED COUNT\n", stderr);
        return 2;
    }
    // A prime stride reaches every form, and spreads a short run over all the families.
    const size_t stride = 7919;
    size_t next = random_below(&sampler, sampler.form_count);
    for (unsigned long long left = strtoull(argv[4], NULL, 0); left; next = (next + stride) % sampler.form_count) {
        const struct form *form = sampler.forms[next];
        struct instruction instruction;
        if (!can_sample(&sampler, form) || !sample_instruction(&sampler, form, &instruction))
            continue;
        char text[PRINT_CAPACITY];
        const char *end = print_instruction(&sampler.target, &instruction, (struct slice){0}, text);
        for (size_t i = 0; i < instruction.size; i++)
            (void)printf("%02x", ((const unsigned char *)instruction.words)[i]);
        (void)printf("\t%.*s\n", (int)(end - text), text);
        left--;
    }
    return fflush(stdout) != 0;
}
