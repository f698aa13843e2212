//! `spirvana completions`. The options come from each tool's help, so they cannot go stale.

use std::collections::BTreeSet;

use lexopt::Arg::Value;
use lexopt::Parser;

use super::{COMMANDS, Command, shims};
use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

/// Lets zsh read the script for bash. That needs its completion system, which a plain zsh has not
/// started.
const ZSH_PRELUDE: &str = "autoload -U +X compinit bashcompinit
(( $+functions[compdef] )) || compinit -i
bashcompinit
";

pub fn help() -> String {
    "Print a script that completes tools and options in a shell.

Usage: spirvana completions bash|zsh|fish

For example, add `source <(spirvana completions bash)` to ~/.bashrc.
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let script = match parser.next()? {
        Some(Value(shell)) if shell == "bash" => bash(),
        Some(Value(shell)) if shell == "zsh" => format!("{ZSH_PRELUDE}{}", bash()),
        Some(Value(shell)) if shell == "fish" => COMMANDS.iter().map(fish).collect(),
        Some(Value(_)) | None => {
            return Err(Stop::Misuse("the shell must be bash, zsh or fish".into()));
        }
        Some(other) => return Err(other.into()),
    };
    files::print(script)
}

fn options(command: &Command) -> BTreeSet<String> {
    arguments::options_in(&command.full_help())
        .map(String::from)
        .collect()
}

fn bash() -> String {
    let arm = |command: &Command| {
        format!(
            "    {}) words='{}' ;;\n",
            command.name,
            Vec::from_iter(options(command)).join(" ")
        )
    };
    let tools: Vec<_> = COMMANDS.iter().map(|command| command.name).collect();
    format!(
        r#"_spirvana() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} program=${{COMP_WORDS[0]##*/}} tool words
  if [[ $program == spirv-* ]]; then
    tool=${{program#spirv-}}
  elif ((COMP_CWORD > 1)); then
    tool=${{COMP_WORDS[1]}}
  fi
  [[ -z $tool || $word == -* ]] || return 0
  case $tool in
{}    '') words='{}' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _spirvana spirvana spirv-{}
"#,
        COMMANDS.iter().map(arm).collect::<String>(),
        tools.join(" "),
        shims::TOOLS.join(" spirv-"),
    )
}

fn fish(command: &Command) -> String {
    let Command { name, summary, .. } = command;
    let flags: String = options(command)
        .iter()
        .map(|option| format!(" -l {}", option.trim_start_matches('-')))
        .collect();
    let shim = if shims::TOOLS.contains(name) {
        format!("complete -c spirv-{name}{flags}\n")
    } else {
        String::new()
    };
    format!(
        "complete -c spirvana -f -n __fish_use_subcommand -a {name} -d {summary:?}\n\
         complete -c spirvana -n '__fish_seen_subcommand_from {name}'{flags}\n{shim}"
    )
}
