//! The undo and redo stacks.

use std::mem;
use std::rc::Rc;

use super::action::TextField;
use super::input::UserInput;

pub const MAX_UNDO_STEPS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    undo_stack: Vec<Rc<UserInput>>,
    redo_stack: Vec<Rc<UserInput>>,
    /// `Some` if the last change was a keystroke.
    typed_field: Option<TextField>,
}

impl History {
    pub fn undo_step_count(&self) -> usize {
        self.undo_stack.len()
    }

    pub fn redo_step_count(&self) -> usize {
        self.redo_stack.len()
    }

    /// Whether the last change was a keystroke.
    pub fn is_typing(&self) -> bool {
        self.typed_field.is_some()
    }

    /// Records a change from `previous`. `typed_field` is `Some` if the change is a keystroke.
    pub fn record_change(&mut self, previous: &UserInput, typed_field: Option<TextField>) {
        if typed_field.is_none() || typed_field != self.typed_field {
            self.undo_stack.push(Rc::new(previous.clone()));
        }
        let excess_count = self.undo_stack.len().saturating_sub(MAX_UNDO_STEPS);
        self.undo_stack.drain(..excess_count);
        self.redo_stack.clear();
        self.typed_field = typed_field;
    }

    /// Reverts `input` by one step.
    pub fn undo(&mut self, input: &mut UserInput) {
        let Some(restored) = self.undo_stack.pop() else {
            return;
        };
        let replaced = mem::replace(input, Rc::unwrap_or_clone(restored));
        self.redo_stack.push(Rc::new(replaced));
        self.typed_field = None;
    }

    /// Reapplies the last undone step to `input`.
    pub fn redo(&mut self, input: &mut UserInput) {
        let Some(restored) = self.redo_stack.pop() else {
            return;
        };
        let replaced = mem::replace(input, Rc::unwrap_or_clone(restored));
        self.undo_stack.push(Rc::new(replaced));
        self.typed_field = None;
    }
}
