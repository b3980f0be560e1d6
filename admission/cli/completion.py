"""Print the script that completes commands, flags and names in a shell.

Load it with `source <(vc-admission completion bash)`, or the same for zsh. In fish, pipe it to `source`.
"""

import sys
from argparse import SUPPRESS, Namespace

from admission.cli.candidates import candidates
from admission.cli.parser import PLUGIN, Parser
from admission.errors import UsageError

_BASH = """\
_vc_admission() {
  local IFS=$'\\n'
  COMPREPLY=($(vc-admission completion "--of=${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
  [[ ${COMPREPLY[0]} == */ ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _vc_admission vc-admission"""
_ZSH = """\
_vc_admission() {
  local -a found
  found=(${(f)"$(vc-admission completion "--of=${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  compset -P '--*='
  compadd -S '' -- ${(M)found:#*/}
  compadd -- ${found:#*/}
  (( $#found )) || _files
}
compdef _vc_admission vc-admission"""
_FISH = """\
function __vc_admission
  set -l flag (string match -r -- '^--[^=]*=' (commandline -ct); or echo)
  vc-admission completion --of=(commandline -cp) 2>/dev/null | string replace -r -- '^(?=.)' $flag
end
complete -c vc-admission -a '(__vc_admission)'"""
_SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s SHELL"
    parser.add_argument("shell", nargs="?", choices=_SCRIPTS, help="the shell")
    # The scripts pass the command line up to the cursor.
    parser.add_argument("--of", help=SUPPRESS)


def run(flags: Namespace) -> int:
    if flags.of is not None:
        words = [*flags.of.split(), ""] if flags.of.endswith(" ") else flags.of.split()
        print(*candidates(words[1:]), sep="\n")
    elif flags.program == PLUGIN:
        raise UsageError(
            "kubectl's own completion covers this plugin, with kubectl_complete-vc_admission on PATH"
        )
    elif flags.shell is None:
        raise UsageError(f"name a shell: {', '.join(_SCRIPTS)}")
    else:
        print(_SCRIPTS[flags.shell])
    return 0


def for_kubectl() -> int:
    """The program `kubectl_complete-vc_admission`, which kubectl gives the words after the plugin's name."""
    found = candidates(sys.argv[1:])
    # The last line is 0 to offer files if nothing is found, 4 to offer none, and 6 to add no space either.
    print(*found, ":0" if not found else ":6" if found[0].endswith("/") else ":4", sep="\n")
    return 0
