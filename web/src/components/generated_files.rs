//! The generated files, and the generator's options.

use gresmap::generate::{
    self, GeneratedConfig, GeneratorOptions, GresConfStyle, NamedOption, SharedGres, SocketUnit,
    TypeNaming,
};
use gresmap::{COLLECT_COMMAND, ConfigKind, NodeSource};
use yew::prelude::*;

use super::common::{
    Button, CopyButton, DownloadButton, InputField, Listing, Section, Select, SelectOption,
    ShellCommand, ToggleButton, format_count_field, provide_text,
};
use super::debounce::use_debounced;
use super::generated_edits::GeneratedEdits;
use super::input::start_archive_download;
use super::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::view_state::Toggle;

const ARCHIVE_NAME: &str = "gresmap-generated.zip";
const TITLE: &str = "Generated files";
const NO_HARDWARE_HINT: &str =
    "The files are written from the hardware. Run this on a node, and paste its output:";
const INCOMPLETE_WARNING: &str = "Not ready to use: the input leaves something open. \
    The lines marked INCOMPLETE say what to paste or correct.";
const DEFAULT_MPS_PER_GPU: u32 = 100;
const DEFAULT_SHARDS_PER_GPU: u32 = 4;

#[component]
pub fn GeneratedFiles(PageProps { page }: &PageProps) -> Html {
    let options = page.input().generator_options;
    let dependencies = (page.results.analysis_state.clone(), options);
    let is_typing = page.workspace.history.is_typing();
    let generated = use_debounced(dependencies, is_typing, || {
        generate::generate_config(page.analysis(), &options)
    });
    let Some(config) = &*generated.value else {
        return html! {
            <Section title={TITLE}>
                <p class="empty">{NO_HARDWARE_HINT}</p>
                <ShellCommand command={COLLECT_COMMAND} />
            </Section>
        };
    };
    html! {
        <Section title={TITLE} toolbar={render_toolbar(page)}>
            if page.is_enabled(Toggle::GeneratorOptions) {
                <OptionsPanel {page} />
            }
            if has_own_files(page) && page.is_enabled(Toggle::ConfigEdits) {
                <GeneratedEdits {page} />
            } else {
                {render_files(config, generated.is_stale, page)}
            }
        </Section>
    }
}

fn has_own_files(page: &Page) -> bool {
    let analysis = page.analysis();
    analysis.has_gres_conf || analysis.node_source == NodeSource::SlurmConf
}

fn render_files(config: &GeneratedConfig, is_stale: bool, page: &Page) -> Html {
    let on_download = {
        let files = config.files.clone();
        let page = page.clone();
        move |()| {
            let names = files.iter().map(|file| file.kind.file_name().to_owned());
            let texts = files.iter().map(|file| file.text.clone());
            start_archive_download(ARCHIVE_NAME, names.collect(), texts.collect(), &page);
        }
    };
    html! {
        <>
            if config.is_complete {
                <p class="empty">{&config.recommendation}</p>
            } else {
                <p class="note warning">{INCOMPLETE_WARNING}</p>
            }
            <div class="row" inert={is_stale}>
                <Button
                    class="primary"
                    label={format!("Download these {} files", config.files.len())}
                    on_click={on_download}
                />
            </div>
            for file in &config.files {
                <GeneratedFile
                    key={file.kind.file_name()}
                    kind={file.kind}
                    text={file.text.clone()}
                    {is_stale}
                />
            }
        </>
    }
}

fn render_toolbar(page: &Page) -> Html {
    let current_style = page.input().generator_options.style;
    html! {
        <>
            for &(style, _, label) in GresConfStyle::ALL {
                <Button
                    {label}
                    is_pressed={style == current_style}
                    on_click={update_options(page, move |options, ()| options.style = style)}
                />
            }
            <div class="row tools">
                <ToggleButton {page} toggle={Toggle::GeneratorOptions} label="Options" />
                if has_own_files(page) {
                    <ToggleButton {page} toggle={Toggle::ConfigEdits} label="As edits to yours" />
                }
            </div>
        </>
    }
}

#[component]
fn OptionsPanel(PageProps { page }: &PageProps) -> Html {
    let options = page.input().generator_options;
    let on_type_naming = update_options(page, |options, keyword: String| {
        options.type_naming = TypeNaming::from_keyword(&keyword).unwrap_or_default();
    });
    let on_socket_unit = update_options(page, |options, keyword: String| {
        options.socket_unit = SocketUnit::from_keyword(&keyword);
    });
    let on_defaults_click = update_options(page, |options, ()| {
        options.writes_gpu_defaults = !options.writes_gpu_defaults;
    });
    let on_nics_click = update_options(page, |options, ()| {
        options.writes_nics = !options.writes_nics;
    });
    html! {
        <div class="row panel">
            <Select
                label="Types"
                options={list_options::<TypeNaming>()}
                value={options.type_naming.keyword()}
                on_change={on_type_naming}
            />
            <Select
                label="Sockets are"
                placeholder="As in slurm.conf"
                options={list_options::<SocketUnit>()}
                value={options.socket_unit.map_or("", NamedOption::keyword)}
                on_change={on_socket_unit}
            />
            {render_shared_gres_fields(page)}
            <Button
                label="Defaults that strand no GPU"
                is_pressed={options.writes_gpu_defaults}
                on_click={on_defaults_click}
            />
            <Button label="NICs as a GRES" is_pressed={options.writes_nics} on_click={on_nics_click} />
        </div>
    }
}

fn render_shared_gres_fields(page: &Page) -> Html {
    let shared_gres = page.input().generator_options.shared_gres;
    let on_change = update_options(page, |options, keyword: String| {
        options.shared_gres = match SharedGres::from_keyword(&keyword) {
            Some(SharedGres::Mps) => Some((SharedGres::Mps, DEFAULT_MPS_PER_GPU)),
            Some(gres) => Some((gres, DEFAULT_SHARDS_PER_GPU)),
            None => None,
        };
    });
    let on_input = update_options(page, |options, text: String| {
        if let Some((_, count_per_gpu)) = &mut options.shared_gres {
            *count_per_gpu = text.parse().unwrap_or(0);
        }
    });
    html! {
        <>
            <Select
                label="Sharing"
                placeholder="As in slurm.conf"
                options={list_options::<SharedGres>()}
                value={shared_gres.map_or("", |(gres, _)| gres.keyword())}
                {on_change}
            />
            if let Some((_, count_per_gpu)) = shared_gres {
                <InputField
                    label="for each GPU"
                    input_type="number"
                    value={format_count_field(count_per_gpu)}
                    placeholder="1"
                    {on_input}
                />
            }
        </>
    }
}

fn list_options<T: NamedOption>() -> Vec<SelectOption> {
    T::ALL
        .iter()
        .map(|&(_, keyword, label)| SelectOption::new(keyword, label))
        .collect()
}

/// Returns a callback that applies `update` to the current generator options.
fn update_options<T>(
    page: &Page,
    update: impl Fn(&mut GeneratorOptions, T) + 'static,
) -> Callback<T> {
    let current_options = page.input().generator_options;
    page.callback(move |value| {
        let mut options = current_options;
        update(&mut options, value);
        Action::SetGeneratorOptions(options)
    })
}

#[derive(PartialEq, Properties)]
struct GeneratedFileProps {
    kind: ConfigKind,
    text: AttrValue,
    /// Disables the buttons, so that outdated text cannot be copied.
    is_stale: bool,
}

#[component]
fn GeneratedFile(props: &GeneratedFileProps) -> Html {
    let get_text = &provide_text(&props.text);
    let file_name = props.kind.file_name();
    let title = match props.kind {
        ConfigKind::Slurm => "Lines for slurm.conf",
        _ => file_name,
    };
    html! {
        <figure data-file={file_name} inert={props.is_stale}>
            <figcaption class="row">
                <strong>{title}</strong>
                <CopyButton subject={file_name} {get_text} />
                <DownloadButton {file_name} {get_text} />
            </figcaption>
            <Listing label={title} text={&props.text} />
        </figure>
    }
}
