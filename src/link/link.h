// The linker turns relocatable objects into a loadable code object, with the loaded image that `ld.lld -shared` gives.
// It chooses one definition for each global name, joins input sections into output sections, and scans the relocations
// for what they need of the loader. Then it makes the loader's tables, gives out addresses, applies the relocations,
// and lists the pieces of the file. state.h has these phases in order.
#ifndef WAVESMITH_LINK_LINK_H
#define WAVESMITH_LINK_LINK_H

#include "base/diagnostic.h"
#include "object/image.h"
#include "object/object.h"

// Which symbols may stay undefined, for the loader to find. Weak ones always may.
enum undefined_policy { UNDEFINED_IF_DECLARED, UNDEFINED_ALWAYS, UNDEFINED_NEVER };

// An id of the first kind has the given bytes, or else is an XXH3 hash of the given size. A size of 0 means no id.
struct build_id {
    enum build_id_kind { BUILD_ID_SIZED, BUILD_ID_MD5, BUILD_ID_SHA1, BUILD_ID_UUID } kind;
    const char *bytes;
    size_t size;
};

// Zero-initialise, then set what is needed.
struct link_options {
    enum undefined_policy undefined;
    struct build_id build_id;
    uint64_t size_limit;  // Of the output; 0 means LINK_SIZE_LIMIT.
    uint64_t error_limit; // 0 means LINK_ERROR_LIMIT.
};

#define LINK_SIZE_LIMIT (UINT64_C(1) << 30)
#define LINK_ERROR_LIMIT 1000

// Each returns false after reporting errors. They apply relocations to the objects' sections in place, and `out`, which
// is empty to start with, borrows those sections. There is at least one object.

bool link_objects(struct object *const *objects, size_t count, const struct link_options *options,
                  struct diagnostics *diagnostics, struct image *out);

// One relocatable object, as `ld.lld -r` makes. It has no build id, and symbols may stay undefined.
bool link_partially(struct object *const *objects, size_t count, const struct link_options *options,
                    struct diagnostics *diagnostics, struct image *out);

// The bytes of the executable sections alone, one after another from address 0. Warns if it leaves out other data.
bool link_raw(struct object *const *objects, size_t count, const struct link_options *options,
              struct diagnostics *diagnostics, struct image *out);

#endif
