#include "object/bundle/entry_id.h"

// Takes the text before the first separator off *rest, with the separator.
static struct slice take_until(struct slice *rest, char separator)
{
    const char *const end = rest->data + rest->size;
    const char *const found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    const struct slice part = slice_between(rest->data, found ? found : end);
    *rest = slice_between(found ? found + 1 : end, end);
    return part;
}

static bool is_hip(struct slice kind)
{
    return slice_is(kind, "hip") || slice_is(kind, "hipv4");
}

bool entry_id_parse(struct slice text, struct entry_id *out)
{
    *out = (struct entry_id){.environment = SLICE("")};
    out->kind = take_until(&text, '-');
    out->architecture = take_until(&text, '-');
    out->vendor = take_until(&text, '-');
    out->system = take_until(&text, '-');
    if (!slice_starts_with(text, "gfx") && !slice_starts_with(text, "sm_"))
        out->environment = take_until(&text, '-');
    if (slice_is(out->environment, "unknown"))
        out->environment.size = 0;
    const char *const end = text.data + text.size;
    out->processor = take_until(&text, ':');
    out->settings = slice_between(out->processor.data + out->processor.size, end);
    return out->system.size && (is_hip(out->kind) || slice_is(out->kind, "host") || slice_is(out->kind, "openmp") ||
                                slice_is(out->kind, "cuda") || slice_is(out->kind, "sycl"));
}

struct slice entry_id_text(struct memory *memory, const struct entry_id *id)
{
    const bool is_spelt = id->environment.size || slice_is(id->system, "amdhsa");
    const struct slice environment = is_spelt ? id->environment : SLICE("unknown");
    struct buffer text = {.memory = memory};
    buffer_printf(&text, "%.*s-%.*s-%.*s-%.*s-%.*s-%.*s%.*s", SLICE_ARGS(id->kind), SLICE_ARGS(id->architecture),
                  SLICE_ARGS(id->vendor), SLICE_ARGS(id->system), SLICE_ARGS(environment), SLICE_ARGS(id->processor),
                  SLICE_ARGS(id->settings));
    return buffer_slice(&text);
}

struct slice entry_id_of_code(struct memory *memory, const struct target *target, struct identity identity)
{
    char processor[TARGET_ID_CAPACITY];
    struct buffer id = {.memory = memory};
    buffer_printf(&id, "%s-%s--%s", identity_version(identity) >= 4 ? "hipv4" : "hip",
                  triple_name((enum os_abi)identity.os_abi), target_id(target, processor));
    return buffer_slice(&id);
}

enum comparison { BY_FEATURE, BY_FEATURE_AND_SIGN };

static bool has_setting(struct slice settings, struct slice wanted, enum comparison comparison)
{
    while (settings.size) {
        const struct slice setting = take_until(&settings, ':');
        if (setting.size == wanted.size && !memcmp(setting.data, wanted.data, wanted.size - (comparison == BY_FEATURE)))
            return true;
    }
    return false;
}

static bool has_all_settings(struct slice settings, struct slice wanted, enum comparison comparison)
{
    while (wanted.size) {
        const struct slice setting = take_until(&wanted, ':');
        if (setting.size && !has_setting(settings, setting, comparison))
            return false;
    }
    return true;
}

// The runtime makes no difference between the two kinds of HIP.
static struct slice kind_of(const struct entry_id *id)
{
    return is_hip(id->kind) ? SLICE("hip") : id->kind;
}

struct slice entry_id_without_settings(struct memory *memory, struct entry_id id)
{
    id.kind = kind_of(&id);
    id.settings.size = 0;
    return entry_id_text(memory, &id);
}

bool entry_id_fits(const struct entry_id *entry, const struct entry_id *wanted)
{
    return slice_equal(kind_of(entry), kind_of(wanted)) && slice_equal(entry->architecture, wanted->architecture) &&
           slice_equal(entry->vendor, wanted->vendor) && slice_equal(entry->system, wanted->system) &&
           slice_equal(entry->environment, wanted->environment) && slice_equal(entry->processor, wanted->processor) &&
           has_all_settings(wanted->settings, entry->settings, BY_FEATURE_AND_SIGN);
}

bool entry_ids_set_same_features(const struct entry_id *a, const struct entry_id *b)
{
    return has_all_settings(a->settings, b->settings, BY_FEATURE) &&
           has_all_settings(b->settings, a->settings, BY_FEATURE);
}
