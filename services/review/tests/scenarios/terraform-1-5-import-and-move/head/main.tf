resource "terraform_data" "new" {
  input = "kept"
}

moved {
  from = terraform_data.old
  to   = terraform_data.new
}

import {
  to = random_password.legacy
  id = "fake-imported-pw-55aa"
}

resource "random_password" "legacy" {
  length = 21
}
