//! A review as Markdown, for a pull request or a job summary.
