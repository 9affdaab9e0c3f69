//! `gresmap man`: prints one man page, with a section for each command.

use anyhow::Result;
use clap_mangen::Man;

use crate::output::CommandOutput;

pub fn run(program: clap::Command) -> Result<CommandOutput> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut page = render_introduction(&program)?;
    for command in program.get_subcommands() {
        page += &render_command_section(command)?;
    }
    Ok(CommandOutput::verbatim(page))
}

fn render_introduction(program: &clap::Command) -> Result<String> {
    let man = Man::new(program.clone());
    let mut roff = Vec::new();
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_extra_section(&mut roff)?;
    Ok(String::from_utf8(roff)?)
}

fn render_command_section(command: &clap::Command) -> Result<String> {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    man.render_description_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    // The description follows the command's heading directly. The rest become subsections.
    let body = String::from_utf8(roff)?
        .replace(".SH DESCRIPTION\n", "")
        .replace(".SH ", ".SS ");
    let name = command.get_name().to_uppercase();
    Ok(format!(".SH \"GRESMAP {name}\"\n{body}"))
}
