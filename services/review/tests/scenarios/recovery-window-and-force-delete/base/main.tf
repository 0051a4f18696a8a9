resource "aws_secretsmanager_secret" "signing" {
  name                    = "signing"
  recovery_window_in_days = 30
}

resource "aws_ecr_repository" "app" {
  name         = "app"
  force_delete = false
}
