name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    uses: ./.github/workflows/build.yml

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
          server-id: central
          server-username: CENTRAL_USERNAME
          server-password: CENTRAL_PASSWORD
      - name: Check that the tag names the POM's version
        run: test "$GITHUB_REF_NAME" = "v$(mvn --batch-mode --quiet help:evaluate -Dexpression=project.version -DforceStdout)"
      - name: Sign and upload
        run: >-
          mvn --batch-mode --no-transfer-progress deploy -Prelease,publish -Dquick -DskipTests
          --projects forge-starter-idempotent,forge-starter-idempotent-test
          "-Drepository.url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        env:
          CENTRAL_USERNAME: ${{ secrets.CENTRAL_USERNAME }}
          CENTRAL_PASSWORD: ${{ secrets.CENTRAL_PASSWORD }}
          MAVEN_GPG_KEY: ${{ secrets.MAVEN_GPG_KEY }}
          MAVEN_GPG_PASSPHRASE: ${{ secrets.MAVEN_GPG_PASSPHRASE }}
