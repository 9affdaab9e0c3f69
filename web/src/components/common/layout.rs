//! Sections, scroll areas and tables.

use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct SectionProps {
    /// Its name for screen readers.
    pub title: &'static str,
    #[prop_or_default]
    pub toolbar: Html,
    pub children: Html,
}

#[component]
pub fn Section(props: &SectionProps) -> Html {
    html! {
        <section aria-label={props.title}>
            <div class="row">{props.toolbar.clone()}</div>
            {props.children.clone()}
        </section>
    }
}

#[derive(PartialEq, Properties)]
pub struct ScrollAreaProps {
    pub label: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

/// Scrolls wide content, so that the page does not have to. It takes the keyboard focus.
#[component]
pub fn ScrollArea(props: &ScrollAreaProps) -> Html {
    let class = classes!("scrolling", props.class.clone());
    html! {
        <div {class} tabindex="0" role="group" aria-label={&props.label}>
            {props.children.clone()}
        </div>
    }
}

#[derive(PartialEq, Properties)]
pub struct TableProps {
    pub label: AttrValue,
    /// An empty heading is rendered as a data cell, since a header cell needs text.
    pub headings: Vec<AttrValue>,
    /// `tr` elements.
    pub rows: Vec<Html>,
}

/// A table in a [`ScrollArea`], or nothing if there are no rows.
#[component]
pub fn Table(props: &TableProps) -> Html {
    if props.rows.is_empty() {
        return Html::default();
    }
    html! {
        <ScrollArea label={&props.label}>
            <table>
                <thead>
                    <tr>
                        for heading in &props.headings {
                            if heading.is_empty() {
                                <td />
                            } else {
                                <th>{heading}</th>
                            }
                        }
                    </tr>
                </thead>
                <tbody>{for props.rows.iter().cloned()}</tbody>
            </table>
        </ScrollArea>
    }
}

/// Converts the `headings` of a [`Table`].
pub fn to_headings(names: &[&'static str]) -> Vec<AttrValue> {
    names.iter().copied().map(AttrValue::Static).collect()
}
