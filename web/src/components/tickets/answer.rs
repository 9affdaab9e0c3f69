//! The answer to one ticket.

use gresmap::report::{CorrectedRequest, Ticket};
use yew::prelude::*;

use crate::components::common::{
    Button, CopyButton, InlineMarkup, Listing, MarkupList, ShellCommand, provide_text,
};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::input::RequestSlot;
use crate::state::view_state::ResultTab;

pub fn render_answer(ticket: &Ticket, page: &Page) -> Html {
    html! {
        <article class="answer">
            <div class="row">
                <h2 aria-live="polite"><InlineMarkup text={ticket.headline.clone()} /></h2>
                <div class="tools">
                    <CopyButton label="Copy reply" get_text={provide_text(&ticket.reply)} />
                </div>
            </div>
            <MarkupList items={ticket.explanation.clone()} />
            if let Some(correction) = &ticket.correction {
                {render_correction(correction, page)}
            }
            if !ticket.commands.is_empty() {
                <p>{"This shows more:"}</p>
                <ShellCommand command={ticket.commands.join("; ")} />
            }
            if let Some(caveat) = &ticket.caveat {
                <p class="remark advice"><InlineMarkup text={caveat.clone()} /></p>
            }
        </article>
    }
}

fn render_correction(correction: &CorrectedRequest, page: &Page) -> Html {
    let request = &correction.request;
    let show_on_map = {
        let page = page.clone();
        let request = request.clone();
        move |()| {
            page.dispatch(Action::SetRequest(RequestSlot::B, request.clone()));
            page.dispatch(Action::SelectTab(ResultTab::Jobs));
        }
    };
    html! {
        <div class="note suggestion">
            <p><InlineMarkup text={correction.sentence.clone()} /></p>
            if correction.is_script {
                <Listing label="The corrected script" text={request.clone()} />
            } else {
                <ShellCommand command={request.clone()} />
            }
            <div class="row">
                if correction.is_script {
                    <CopyButton subject="the corrected script" get_text={provide_text(request)} />
                }
                <Button class="link" label="Show it on the map as B" on_click={show_on_map} />
            </div>
        </div>
    }
}
