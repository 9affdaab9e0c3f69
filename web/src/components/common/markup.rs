//! Text from the library, in which backticks delimit inline code.

use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct InlineMarkupProps {
    pub text: AttrValue,
}

#[component]
pub fn InlineMarkup(InlineMarkupProps { text }: &InlineMarkupProps) -> Html {
    html! {
        for (index, part) in text.split('`').enumerate() {
            if index % 2 == 1 {
                <code>{part}</code>
            } else {
                {part}
            }
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct MarkupListProps {
    pub items: Vec<String>,
    #[prop_or_default]
    pub is_ordered: bool,
    #[prop_or_default]
    pub class: Classes,
}

/// A list of [`InlineMarkup`] items, or nothing if there are none.
#[component]
pub fn MarkupList(props: &MarkupListProps) -> Html {
    let tag = if props.is_ordered { "ol" } else { "ul" };
    html! {
        if !props.items.is_empty() {
            <@{tag} class={props.class.clone()}>
                for item in &props.items {
                    <li><InlineMarkup text={item.clone()} /></li>
                }
            </@>
        }
    }
}
