//! Lists of field and column names in error messages.

pub const MAX_LISTED_NAMES: usize = 30;

/// Joins up to [`MAX_LISTED_NAMES`] quoted names, and marks the omission of any others.
pub fn join_names(mut names: Vec<String>) -> String {
    if names.is_empty() {
        return "none".into();
    }
    let suffix = if names.len() > MAX_LISTED_NAMES { " and more" } else { "" };
    names.truncate(MAX_LISTED_NAMES);
    names.join(", ") + suffix
}
