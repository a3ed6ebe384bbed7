@echo off
rem Runs groove-daemon from .venv in the checkout, which set_up.py makes on first use.
setlocal
rem Windows has a stand-in "python" that only opens its Store, so each name is tried first.
set ANY_PYTHON="%PYTHON%"
if defined PYTHON goto set_up
set ANY_PYTHON=py -3
%ANY_PYTHON% -c "pass" >nul 2>nul
if not errorlevel 1 goto set_up
set ANY_PYTHON=python
%ANY_PYTHON% -c "pass" >nul 2>nul
if not errorlevel 1 goto set_up
set /p VERSION=<"%~dp0..\.python-version"
set ANY_PYTHON=uv run --no-project --isolated --python %VERSION% python
uv --version >nul 2>nul
if not errorlevel 1 goto set_up
echo groove-daemon: set-up failed: install Python 3, or uv, and run this again. 1>&2
exit /b 1

:set_up
%ANY_PYTHON% "%~dp0set_up.py"
if errorlevel 1 exit /b 1
"%~dp0..\.venv\Scripts\groove-daemon.exe" %*
exit /b %errorlevel%
