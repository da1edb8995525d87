# Install or upgrade twiceshy for this user, then run `twiceshy init` with the arguments given.
# Needs Python 3.11 or newer; $env:PYTHON names the one to use. It suits Windows PowerShell 5.

# Apart from the data folder, so that either can be deleted without the other.
$environment = Join-Path $HOME '.local/lib/twiceshy'
$onWindows = $env:OS -eq 'Windows_NT'
$programs = Join-Path $environment $(if ($onWindows) { 'Scripts' } else { 'bin' })
$suffix = if ($onWindows) { '.exe' } else { '' }
$python = Join-Path $programs "python$suffix"
$program = Join-Path $programs "twiceshy$suffix"
$bin = Join-Path $HOME '.local/bin'
$copy = Join-Path $bin "twiceshy$suffix"

function Stop-Installing($message) {
    [Console]::Error.WriteLine($message)
    exit 1
}

# The Microsoft Store's stand-in for Python fails this too.
function Test-Python($name) {
    if (-not (Get-Command $name -CommandType Application -ErrorAction Ignore)) { return $false }
    & $name -I -c 'import sys, venv; sys.exit(sys.version_info < (3, 11))' 2>$null | Out-Null
    return $LASTEXITCODE -eq 0
}

Write-Output "Installing twiceshy in $environment"
if (-not (Test-Python $python)) {
    $isOurs = Test-Path -LiteralPath (Join-Path $environment 'pyvenv.cfg')
    if (-not $isOurs -and (Get-ChildItem -LiteralPath $environment -Force -ErrorAction Ignore)) {
        Stop-Installing "$environment is not a Python environment. Move it away, then run this again."
    }
    $names = if ($env:PYTHON) { $env:PYTHON } else { 'py', 'python', 'python3' }
    $base = $names | Where-Object { Test-Python $_ } | Select-Object -First 1
    if (-not $base) {
        Stop-Installing "twiceshy needs Python 3.11 or newer (tried: $names). Install one, or name it in `$env:PYTHON, then run this again."
    }
    & $base -I -m venv --clear $environment
    if ($LASTEXITCODE) { Stop-Installing 'The environment could not be made; the cause is above.' }
}

# As a URL, because pip reads brackets in a folder's name as a list of extras.
$url = & $python -I -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' $PSScriptRoot
& $python -I -m pip install --quiet --disable-pip-version-check --no-user --compile --prefer-binary $url
if ($LASTEXITCODE) {
    Stop-Installing 'twiceshy could not be installed; the cause is above. No agent was changed.'
}

# A copy, because a link needs special rights on Windows. It names its Python, so it can be anywhere.
if (-not (Test-Path -LiteralPath $copy)) {
    New-Item -ItemType Directory -Force -Path $bin | Out-Null
    Copy-Item -LiteralPath $program -Destination $copy
}

$options = @($args)
if ([Console]::IsInputRedirected) { $options += '--yes' }
& $program init @options
$status = $LASTEXITCODE
if (-not (Get-Command twiceshy -ErrorAction Ignore)) {
    Write-Output '' "$bin is not on your PATH. Add it there, or run twiceshy as $program"
}
exit $status
