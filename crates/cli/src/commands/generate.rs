//! `gresmap generate`: prints or writes the generated files, or edits the input's own.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gresmap::generate::{
    GeneratedConfig, GeneratorOptions, GresConfStyle, NamedOption, SharedGres, SocketUnit,
    TypeNaming, generate_config, generate_edits,
};
use gresmap::{ConfigKind, text};

use super::common::{build_missing_hardware_error, load_and_report};
use crate::arguments::CommonArguments;
use crate::generated_files::{apply_edits, format_edits, print_edit_messages, write_directory};
use crate::json::{Edits, JsonOutput};
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// Spell out every device, and use no AutoDetect. The same as --style explicit
    #[arg(long, conflicts_with = "style")]
    explicit: bool,
    /// `autodetect` uses AutoDetect only where it is right, and `both` has it check explicit lines
    #[arg(long, value_parser = build_keyword_parser::<GresConfStyle>(), default_value = "autodetect")]
    style: GresConfStyle,
    /// `keep` uses slurm.conf's types, and short ones for the rest
    #[arg(long, value_parser = build_keyword_parser::<TypeNaming>(), default_value = "keep")]
    types: TypeNaming,
    /// Divide each GPU into this many shards
    #[arg(long, value_name = "N", conflicts_with = "mps", value_parser = clap::value_parser!(u32).range(1..))]
    shard: Option<u32>,
    /// Give each GPU this many MPS shares
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    mps: Option<u32>,
    /// What Slurm should count as a socket [default: as slurm.conf has it]
    #[arg(long, value_parser = build_keyword_parser::<SocketUnit>())]
    sockets: Option<SocketUnit>,
    /// Add the DefCpuPerGPU and DefMemPerGPU that strand no GPU
    #[arg(long)]
    defaults: bool,
    /// List the NICs as the GRES `nic`
    #[arg(long)]
    nics: bool,
    /// Write each file to this directory, and print their paths
    #[arg(long, value_name = "DIRECTORY", group = "destination")]
    output_directory: Option<PathBuf>,
    /// With --output-directory, replace the files that exist there. Inputs and a whole slurm.conf never are
    #[arg(long, requires = "output_directory")]
    overwrite: bool,
    /// Print the smallest edits to your own files as a patch, and write nothing
    #[arg(long, group = "destination")]
    diff: bool,
    /// Make the edits of --diff in place
    #[arg(long, group = "destination")]
    edit: bool,
}

impl Arguments {
    fn to_generator_options(&self) -> GeneratorOptions {
        let shared_gres = match (self.shard, self.mps) {
            (Some(count_per_gpu), _) => Some((SharedGres::Shard, count_per_gpu)),
            (None, Some(count_per_gpu)) => Some((SharedGres::Mps, count_per_gpu)),
            (None, None) => None,
        };
        let style = if self.explicit {
            GresConfStyle::Explicit
        } else {
            self.style
        };
        GeneratorOptions {
            style,
            type_naming: self.types,
            shared_gres,
            socket_unit: self.sockets,
            writes_gpu_defaults: self.defaults,
            writes_nics: self.nics,
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = load_and_report(&arguments.common)?;
    let options = arguments.to_generator_options();
    let analysis = &input.analysis;
    let Some(config) = generate_config(analysis, &options) else {
        return Err(build_missing_hardware_error());
    };
    let written_paths = match &arguments.output_directory {
        Some(directory) => Some(write_directory(
            directory,
            &config.files,
            arguments.overwrite,
            &input,
        )?),
        None => None,
    };
    let edits = if arguments.diff || arguments.edit {
        generate_edits(analysis, &input.session, &input.settings, &options)
    } else {
        None
    };
    let patch = edits
        .as_ref()
        .map_or_default(|edits| format_edits(edits, &input));
    if let Some(edits) = edits.as_ref().filter(|_| arguments.edit) {
        apply_edits(edits, &input)?;
    }
    let is_complete = edits
        .as_ref()
        .map_or(config.is_complete, |edits| edits.is_complete);

    let output = if arguments.common.json {
        let files = config.files.iter();
        CommandOutput::json(&JsonOutput::Generate {
            slurm_conf: &config.slurm_conf,
            gres_conf: &config.gres_conf,
            files: files
                .map(|file| (file.kind.file_name(), &*file.text))
                .collect(),
            edits: edits.as_ref().map(|edits| Edits {
                patch: &patch,
                consequences: &edits.consequences,
                notes: &edits.notes,
            }),
            complete: is_complete,
            recommendation: &config.recommendation,
            release: analysis.cluster.release.as_str(),
        })?
    } else if let Some(edits) = &edits {
        print_edit_messages(edits);
        CommandOutput::patch(&patch)
    } else {
        CommandOutput::sanitized(&written_paths.unwrap_or_else(|| format_as_gres_conf(&config)))
    };
    Ok(output.with_success(is_complete))
}

/// gres.conf, followed by the other files as comments.
fn format_as_gres_conf(config: &GeneratedConfig) -> String {
    let mut output = config.gres_conf.clone();
    for file in config
        .files
        .iter()
        .filter(|file| file.kind != ConfigKind::Gres)
    {
        output.push('\n');
        output += &text::comment_out(&file.text);
    }
    output
}

/// Builds a parser that accepts the keywords of `T` and lists them in the help.
fn build_keyword_parser<T: NamedOption + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let keywords = T::ALL.iter().map(|&(_, keyword, _)| keyword);
    PossibleValuesParser::new(keywords)
        .try_map(|keyword| T::from_keyword(&keyword).ok_or("no such choice"))
}
