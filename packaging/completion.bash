# Bash completion for wavesmith. The words come from the program itself, so they are never out of date.

_wavesmith() {
    local program=$1 current=$2 previous=$3 words
    # Bash splits -mcpu=gfx9 into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current == = ]] && current=

    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help && $current != -* ]]; then
        words=$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $previous == -mcpu || $previous == --mcpu ]]; then
        words=$("$program" isa --processors | cut -d ' ' -f 1)
    elif [[ $current == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.*\)/\1/p' | sed 's/  .*//; s/, /\n/g' |
            sed 's/[ =[].*//')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _wavesmith wavesmith
