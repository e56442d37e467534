use crate::harness::Folder;

/// Checks the command and, as its help lists them, those below it. Returns how many there are.
fn check(folder: &Folder, command: &str) -> usize {
    let help = folder.ok(&format!("{command} --help"));
    assert!(help.contains(&format!("Examples:\n  {command}")), "{help}");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let below = names.filter(|&name| name != "help");
    1 + below
        .map(|name| check(folder, &format!("{command} {name}")))
        .sum::<usize>()
}

#[test]
fn the_help_of_every_command_has_an_example() {
    assert!(check(&Folder::new(), "loopfacts") > 16);
}

#[test]
fn build_tools_still_find_the_compilers_flags_in_the_wrappers_help() {
    assert!(Folder::new().ok("loopfacts cc --help").contains("-fopenmp"));
}

#[test]
fn bash_completes_commands_options_and_values() {
    let folder = Folder::new();
    folder.write("completions", folder.ok("loopfacts completions bash"));
    folder.write(
        "complete",
        r#"source ./completions
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _loopfacts "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[*]}""#,
    );
    for (typed, offered) in [
        ("rew", "rewrite"),
        ("analyze --as", "--as-is"),
        ("analyze --format h", "html"),
        ("query --named bl", "blockers"),
        ("rewrite --only pe", "peel"),
    ] {
        assert_eq!(
            folder
                .ok(&format!("bash complete loopfacts {typed}"))
                .trim(),
            offered
        );
    }
}
