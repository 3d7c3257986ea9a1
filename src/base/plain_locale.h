// The "C" locale. That of the host program may write 1,5 for 1.5, or not lower I to i.
#ifndef WAVESMITH_BASE_PLAIN_LOCALE_H
#define WAVESMITH_BASE_PLAIN_LOCALE_H

#include <locale.h>

// glibc and musl have this one built in, so the call cannot fail and there is nothing to free.
static inline locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", NULL);
}

#endif
