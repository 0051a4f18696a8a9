//! Fields that several forms share, so that each is worded once.

use interlock_protocol::api::{Engine, Role};

use super::form::{Field, Form};
use super::reading::ON;

impl Field<'_> {
    pub fn roles(self) -> Self {
        self.choice(Role::Viewer, "Viewer", "Reads runs, reviews, logs and the audit log.")
            .choice(Role::Operator, "Operator", "Also starts and cancels runs.")
            .choice(Role::Approver, "Approver", "Also signs, approves and confirms requests.")
            .choice(Role::Admin, "Admin", "Also changes settings and variables, and reads raw state.")
    }

    pub fn engines(self) -> Self {
        self.choice(Engine::Tofu, "OpenTofu", "").choice(Engine::Terraform, "Terraform", "")
    }
}

impl<'a> Form<'a> {
    pub fn auto_apply(&'a self) -> Field<'a> {
        self.check("auto_apply", "Apply safe plans by themselves")
            .hint("A plan is safe if nothing in it needs a signature. Any other still waits.")
    }

    pub fn self_sign_off(&'a self) -> Field<'a> {
        self.check("self_sign_off", "Let authors sign their own changes").hint("For a sandbox. The audit log says so.")
    }

    pub fn plan_ttl(&'a self) -> Field<'a> {
        self.text("plan_ttl", "Plans go stale after").hint("Such as `12 hours` or `2d`.")
    }

    pub fn stateful(&'a self) -> Field<'a> {
        self.code("stateful", "Stateful patterns").hint(
            "What loses data when destroyed, beyond the built-in catalogue. One on each line, such as `module.db.*`.",
        )
    }

    pub fn variable_kind(&'a self) -> Field<'a> {
        self.select("env", "Kind")
            .required()
            .choice("", "Choose one", "")
            .choice(ON, "Environment variable", "")
            .choice("off", "Input of the code", "")
    }

    /// Neither is chosen at first: a secret taken for plain text is shown, and the reverse is masked wherever it occurs.
    pub fn visibility(&'a self) -> Field<'a> {
        self.radios("visibility", "Its value is")
            .required()
            .choice("secret", "Secret", "Never shown again, and masked in logs and reviews.")
            .choice("plain", "Plain", "Everyone who sees the workspace can read it.")
    }
}
