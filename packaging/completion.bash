# shellcheck shell=bash
# Completion for stallcast. The choices come from its --help, which the option declarations generate.
_stallcast() {
    local program=$1 argument=$2 previous=$3 choices
    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n '/^Example/q; s/^  \([a-z]*\) .*/\1/p')
    elif [[ $previous == --board ]]; then
        choices=$("$program" boards --json | sed -n 's/^      "name": "\(.*\)",/\1/p')
    elif [[ $argument == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '^  --?[A-Za-z][a-z-]*')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$argument" | sort -u)
}
complete -o default -F _stallcast stallcast
