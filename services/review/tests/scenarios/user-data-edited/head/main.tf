variable "join_token" {
  sensitive = true
}

resource "aws_instance" "worker" {
  ami                         = "ami-12c6146b"
  instance_type               = "t3.micro"
  user_data_replace_on_change = true

  user_data = <<-SCRIPT
    #!/bin/sh
    set -eu
    install-agent --version 4.2
    agent join --token ${nonsensitive(var.join_token)}
    systemctl enable agent
    systemctl start agent
  SCRIPT
}
