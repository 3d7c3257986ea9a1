#compdef wavesmith
# The words come from the program itself, so they are never out of date.

local program=${words[1]}
local -a choices

if ((CURRENT == 2)) || [[ ${words[2]} == help && $PREFIX != -* ]]; then
    choices=(${(f)"$($program --help | sed -n 's/^  \([a-z]*\)  */\1:/p')"})
    _describe command choices
elif compset -P '(-|--)mcpu=' || [[ ${words[CURRENT - 1]} == (-|--)mcpu ]]; then
    compadd -- ${(f)"$($program isa --processors | cut -d ' ' -f 1)"}
elif [[ $PREFIX == -* ]]; then
    compadd -- ${(f)"$($program ${words[2]} --help 2>/dev/null | sed -n 's/^  \(-.*\)/\1/p' | sed 's/  .*//; s/, /\n/g' |
        sed 's/[ =[].*//')"}
else
    _files
fi
