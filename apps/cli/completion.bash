# Completes halotile's commands, options and steps from its help texts, and otherwise file names.
# shellcheck shell=bash

_halotile() {
  local current=$2 previous=$3 words=""
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $previous == -f || $previous == --filter ]]; then
    words=$("$1" filter --help | sed -n '/^Steps/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '^  (-.,)?--[a-z-]+' | grep -o -- '--.*')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _halotile halotile halotile-mpi
