// Counts the instructions of a code object's kernels by mnemonic, and prints the commonest first.
//
//     histogram saxpy.hsaco
#include <wavesmith.h>

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { MOST_MNEMONICS = 8192 };

struct tally {
    const char *mnemonic; // The library's own string, which lasts as long as the program.
    ws_class instruction_class;
    size_t count;
};

static struct tally tallies[MOST_MNEMONICS];
static size_t tally_count;

static void count(const char *mnemonic, ws_class instruction_class)
{
    size_t i = 0;
    while (i < tally_count && strcmp(tallies[i].mnemonic, mnemonic) != 0)
        i++;
    if (i == MOST_MNEMONICS)
        errx(1, "too many different instructions");
    if (i == tally_count)
        tallies[tally_count++] = (struct tally){mnemonic, instruction_class, 0};
    tallies[i].count++;
}

static void count_kernel(const ws_kernel *kernel)
{
    const char *code = kernel->code;
    for (size_t at = 0; at < kernel->code_size;) {
        ws_instruction instruction;
        const size_t size = ws_decode(kernel->target, code + at, kernel->code_size - at, &instruction);
        if (size)
            count(ws_mnemonic(&instruction), ws_instruction_class(&instruction));
        if (size && ws_second_mnemonic(&instruction))
            count(ws_second_mnemonic(&instruction), ws_instruction_class(&instruction));
        at += size ? size : 4; // A word of data.
    }
}

static int commonest_first(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    return a->count == b->count ? strcmp(a->mnemonic, b->mnemonic) : a->count > b->count ? -1 : 1;
}

static void print_diagnostic(void *context, const ws_diagnostic *diagnostic)
{
    warnx("%s: %s", (const char *)context, diagnostic->message);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: histogram CODE-OBJECT");
    struct stat file;
    const int descriptor = open(argv[1], O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        err(1, "%s", argv[1]);
    const void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        err(1, "%s", argv[1]);

    const ws_read_options options = {.size = sizeof options, .on_diagnostic = print_diagnostic, .context = argv[1]};
    ws_code_object *code_object;
    if (ws_code_object_open(bytes, (size_t)file.st_size, &options, &code_object) != WS_OK)
        return 1;
    const ws_kernel *kernel;
    for (size_t i = 0; (kernel = ws_code_object_kernel(code_object, i)); i++)
        count_kernel(kernel);
    ws_code_object_free(code_object);

    qsort(tallies, tally_count, sizeof *tallies, commonest_first);
    for (size_t i = 0; i < tally_count; i++)
        printf("%8zu  %-8s %s\n", tallies[i].count, ws_class_name(tallies[i].instruction_class), tallies[i].mnemonic);
    return 0;
}
