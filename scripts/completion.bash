# shellcheck shell=bash
# Completion for kgen in bash, and in zsh after `autoload -U bashcompinit && bashcompinit`.
# It reads kgen's own help, so that it cannot fall behind.

_kgen() {
  local kgen=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
  local help line choices='' done_part=''
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$kgen" --help 2>/dev/null | sed -nE '/^Subcommands:/I,$s/^  ([a-z]+).*/\1/p')"
  else
    help=$("$kgen" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(grep -E '^ +-' <<<"$help" | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    elif [[ $flag == -* ]]; then
      # The flag's entry, whose text may start on the next line.
      line=$(sed -E ':a;N;$!ba;s/\n {20,}/ /g' <<<"$help" | grep -E -- "^ +(-[a-z], *)?${flag}[ ,]")
      choices=$(grep -oE '[[:alnum:]]+(\|[[:alnum:]]+)+| From [a-z_, ]+' <<<"$line" | sed 's/ From //' | tr '|,' '  ')
      [[ $word == *,* ]] && done_part=${word%,*},
    fi
  fi
  # shellcheck disable=SC2207 # zsh has no mapfile, and no choice holds a space.
  COMPREPLY=($(compgen -P "$done_part" -W "$choices" -- "${word##*,}"))
}

complete -o default -F _kgen kgen
