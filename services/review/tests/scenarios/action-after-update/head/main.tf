resource "terraform_data" "site" {
  input = "v2"

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.local_command.purge]
    }
  }
}

action "local_command" "purge" {
  config {
    command   = "echo"
    arguments = ["purging"]
  }
}
